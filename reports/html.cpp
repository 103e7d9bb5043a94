// One page that needs no other file: a row for each result, then each finding with its source and its replay command.
#include <fmt/core.h>

#include <fstream>
#include <pugixml.hpp>
#include <sstream>

#include "reports/documents.h"
#include "reports/terminal.h"

namespace wavefuzz {
namespace {

constexpr const char* kStyle =
    ":root { color-scheme: light dark } body { font: 15px system-ui; max-width: 72em; margin: 2em auto; padding: 0 1em "
    "}"
    "th, td { text-align: left; vertical-align: top; padding: .2em 1.2em .2em 0 } summary { cursor: pointer }"
    "details { border-top: 1px solid #8884; padding: .4em 0 } pre { background: #8881; padding: .6em; overflow-x: auto "
    "}"
    "mark { background: #f804; color: inherit } td, p { white-space: pre-wrap }";

pugi::xml_node add(pugi::xml_node parent, const char* tag, std::string_view text) {
  pugi::xml_node node = parent.append_child(tag);
  node.text() = printable(text).c_str();
  return node;
}

void add_row(pugi::xml_node table, const char* tag, std::initializer_list<std::string> cells) {
  const pugi::xml_node row = table.append_child("tr");
  for (const std::string& cell : cells) add(row, tag, cell);
}

void add_excerpt(pugi::xml_node parent, const std::string& file, int line) {
  constexpr int kAround = 4;
  std::ifstream source(file);
  if (!source) return;
  const pugi::xml_node block = parent.append_child("pre");
  std::string text;
  for (int number = 1; number <= line + kAround && std::getline(source, text); ++number) {
    if (number >= line - kAround)
      add(block, number == line ? "mark" : "span", fmt::format("{:>5}  {}\n", number, text.substr(0, text.find('\r'))));
  }
}

void add_finding(pugi::xml_node body, const Result& result, const Finding& finding) {
  const Symptom& symptom = finding.symptom;
  pugi::xml_node details = body.append_child("details");
  add(details, "summary", fmt::format("{}: {} {}", result.target, symptom.kind, symptom.location));
  add(details, "p", symptom.message);
  const pugi::xml_node facts = details.append_child("table");
  if (!finding.smallest.empty()) add_row(facts, "td", {"case", finding.smallest});
  if (!finding.conditions.empty()) add_row(facts, "td", {"fails when", finding.conditions});
  if (const auto place = symptom.file_and_line()) add_excerpt(details, place->first, place->second);
  if (!finding.entry.empty()) add(details, "pre", replay_command(result, finding));
}

}  // namespace

std::string format_html(std::span<const Result> results) {
  pugi::xml_document document;
  document.append_child(pugi::node_doctype).set_value("html");
  pugi::xml_node html = document.append_child("html");
  pugi::xml_node head = html.append_child("head");
  head.append_child("meta").append_attribute("charset") = "utf-8";
  add(head, "title", "wavefuzz report");
  add(head, "style", kStyle);
  pugi::xml_node body = html.append_child("body");
  add(body, "h1", "wavefuzz report");
  const pugi::xml_node table = body.append_child("table");
  add_row(table, "th", {"target", "device", "cases", "findings", "notes"});
  for (const Result& result : results) {
    std::string notes = result.error.empty() ? "" : "Error: " + result.error + "\n";
    for (const std::string& note : result.notes) notes += note + "\n";
    add_row(table, "td",
            {result.target + " " + result.entry, result.device, std::to_string(result.cases),
             std::to_string(result.findings.size()), notes});
    for (const Finding& finding : result.findings) add_finding(body, result, finding);
  }
  std::ostringstream text;
  document.save(text, "", pugi::format_raw | pugi::format_no_declaration | pugi::format_no_empty_element_tags);
  return text.str();
}

}  // namespace wavefuzz
