#include "reports/page.h"

namespace wavefuzz::page {

const std::string_view kStyle = R"(
:root { color-scheme: light dark; --rule: #8884; --shade: #8881; --dim: #777; --bad: #d1242f; --good: #1a7f37 }
body { font: 14px/1.45 system-ui, sans-serif; max-width: 84em; margin: 1.5em auto; padding: 0 1em }
h1 { font-size: 1.5em; margin: 0 } h2 { font-size: 1.15em; margin: 1.6em 0 .5em }
p { margin: .5em 0 } p, td { white-space: pre-wrap; overflow-wrap: anywhere }
code, pre { font: 12.5px/1.45 ui-monospace, monospace }
pre { background: var(--shade); padding: .6em; margin: .6em 0; overflow-x: auto; border-radius: 4px }
pre.command { user-select: all } mark { background: #f804; color: inherit; display: block }
table { border-collapse: collapse } th { font-weight: 600; color: var(--dim); white-space: nowrap }
th, td { text-align: left; vertical-align: top; padding: .15em 1.2em .15em 0 }
.wide { overflow-x: auto } #errors td:first-child { min-width: 12em }
#targets { width: 100% } #targets tr { border-top: 1px solid var(--rule) } #targets td { padding-block: .4em }
#targets td:not(:first-child, :last-child) { white-space: nowrap } #targets td:first-child { min-width: 20em }
#targets td:last-child { width: 40% } meter { width: 5em; margin-right: .5em }
.dim, figcaption { color: var(--dim) } summary { cursor: pointer }
nav { display: flex; flex-wrap: wrap; gap: .6em; margin: 1em 0; align-items: center }
nav button, nav input { font: inherit; color: inherit; background: none; border: 1px solid var(--rule);
  border-radius: 6px; padding: .45em .9em }
nav button { cursor: pointer; border-left: 4px solid var(--state) } nav button b { font-size: 1.3em; margin-right: .3em }
nav button[aria-pressed=true] { background: var(--rule) } nav input { flex: 1; min-width: 12em }
[data-state] { --state: #6e7781 } [data-state=new], [data-state=found] { --state: var(--bad) }
[data-state=fixed] { --state: var(--good) } [data-state=flaky] { --state: #8250df } [data-state=known] { --state: #b35900 }
.finding { border-top: 1px solid var(--rule) } .finding > div { padding: 0 0 1em 1em }
.finding > summary { display: grid; grid-template-columns: 5.5em 1.2fr 12em .7fr 1.5fr; gap: 1em; padding: .35em 0 }
.finding + .finding { margin-left: 1.5em }
#findings:not(.searched) .finding:first-child:not([open]) ~ .finding { display: none }
.finding > summary:hover { background: var(--shade) }
.finding > summary > * { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; align-self: center }
.state { background: var(--state); color: #fff; border-radius: 1em; text-align: center; font-size: .9em }
.figures { display: flex; flex-wrap: wrap; gap: 1em 2.5em; align-items: start; margin-top: .6em }
figure { margin: 0; max-width: 100% } figcaption { font-size: .9em; max-width: 44em } figure table { font-size: .9em }
svg { display: block; overflow: visible; font-size: 10px; max-width: 100%; height: auto } svg text { fill: var(--dim) }
svg.timeline { max-width: none } svg path { vector-effect: non-scaling-stroke } .cells { shape-rendering: crispEdges }
.right { fill: #b9dfc6; color: #b9dfc6 } .nan { fill: #8250df; color: #8250df } .other { fill: #f2b84b; color: #f2b84b }
.error1 { fill: #fdc49b; color: #fdc49b } .error2 { fill: #f98b56; color: #f98b56 }
.error3 { fill: #e5462f; color: #e5462f } .error4 { fill: #a40e26; color: #a40e26 }
.row { stroke: #fff; color: #bbb } .tile { stroke: #24292f; stroke-width: 2.5; stroke-dasharray: 4 2; color: #57606a }
.matrix { stroke: #24292f; stroke-width: 2; color: #57606a } .rank { stroke: #0969da; stroke-width: 2.5; color: #0969da }
.earlier, .recent { fill: none; stroke-width: 1.8 } .earlier { stroke: var(--dim) } .recent { stroke: #0969da }
.key { white-space: nowrap; margin-right: .8em } .key i { font-style: normal; margin-right: .2em }
)";

const std::string_view kScript = R"(
const findings = [...document.querySelectorAll('.finding')];
const texts = findings.map(finding => finding.textContent.toLowerCase());
const buttons = [...document.querySelectorAll('nav button')];
const search = document.querySelector('nav input');
function filter() {
  const states = buttons.filter(button => button.ariaPressed == 'true').map(button => button.dataset.state);
  const words = search.value.toLowerCase().split(/\s+/);
  document.getElementById('findings').classList.toggle('searched', search.value != '');
  findings.forEach((finding, i) => {
    finding.hidden = (states.length > 0 && !states.includes(finding.dataset.state)) ||
                     !words.every(word => texts[i].includes(word));
  });
}
for (const button of buttons) {
  button.addEventListener('click', () => {
    button.ariaPressed = button.ariaPressed != 'true';
    filter();
  });
}
search?.addEventListener('input', filter);
const linked = document.getElementById(location.hash.slice(1));
if (linked?.matches('.finding')) linked.open = linked.parentNode.firstChild.open = true;
)";

}  // namespace wavefuzz::page
