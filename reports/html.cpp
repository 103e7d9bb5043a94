// One page that needs no other file: the findings, what could not be checked, and how far each target got.
#include <fmt/format.h>

#include <sstream>

#include "reports/documents.h"
#include "reports/page.h"
#include "reports/terminal.h"

namespace wavefuzz::page {

Node add(Node parent, const char* tag, std::string_view text, Attributes attributes) {
  Node node = parent.append_child(tag);
  for (const auto& [name, value] : attributes) node.append_attribute(name) = printable(value).c_str();
  if (!text.empty()) node.text() = printable(text).c_str();
  return node;
}

Node add_row(Node table, const char* cell_tag, std::initializer_list<std::string> cells) {
  const Node row = add(table, "tr");
  for (const std::string& cell : cells) add(row, cell_tag, cell);
  return row;
}

namespace {

void add_source(Node parent, const std::map<uint32_t, std::string>& lines, int64_t marked = 0) {
  if (lines.empty()) return;
  const Node block = add(parent, "pre", "", {{"class", "source"}});
  for (const auto& [number, text] : lines)
    add(block, number == marked ? "mark" : "span", fmt::format("{:>5}  {}\n", number, text));
}

void add_facts(Node parent, const Item& item) {
  const Finding& finding = *item.finding;
  const Node table = add(parent, "table");
  const auto fact = [&](const char* name, const std::string& text) {
    if (text.empty()) return;
    const Node row = add_row(table, "th", {name});
    add(row, "td", text);
  };
  fact("smallest case", finding.smallest);
  fact("fails when", finding.conditions);
  if (finding.symptom.stack.size() > 1) fact("calls", fmt::to_string(fmt::join(finding.symptom.stack, "\n")));
  fact("accepted", finding.accepted);
  fact("id", fmt::format("{} on {}{}", finding.id, fmt::join(item.devices, ", "),
                         finding.first_seen != 0 ? ", first seen " + format_time(finding.first_seen) : ""));
}

void add_finding(Node list, const Item& item, size_t companions, bool open) {
  const Finding& finding = *item.finding;
  const Symptom& symptom = finding.symptom;
  Node details =
      add(list, "details", "", {{"class", "finding"}, {"id", "id-" + finding.id}, {"data-state", item.label()}});
  if (open) details.append_attribute("open");
  const Node summary = add(details, "summary");
  add(summary, "span", item.label(), {{"class", "state"}});
  add(summary, "b", item.result->target);
  add(add(summary, "span", symptom.kind), "span", companions > 0 ? fmt::format(" +{}", companions) : "",
      {{"class", "dim"}, {"title", "Findings seen with it"}});
  add(summary, "code", std::filesystem::path(symptom.location).filename().string(), {{"title", symptom.location}});
  add(summary, "span", finding.smallest, {{"class", "dim"}});

  const Node body = add(details, "div");
  if (!item.shown) add(body, "p", "It did not show in this run. When it last did:", {{"class", "dim"}});
  add(body, "p", symptom.location.empty() ? symptom.message : symptom.location + ": " + symptom.message);
  add_facts(body, item);
  const auto place = symptom.file_and_line();
  add_source(body, finding.exhibits.excerpt, place ? place->second : 0);
  const Node figures = add(body, "div", "", {{"class", "figures"}});
  for (const HeatMap& map : finding.exhibits.outputs) draw(figures, map);
  draw(figures, finding.exhibits.shapes);
  if (!finding.entry.empty()) add(body, "pre", replay_command(*item.result, finding), {{"class", "command"}});
}

void add_findings(Node body, const Report& report, std::span<const Item> items) {
  if (items.empty()) return;
  const Node bar = add(body, "nav");
  for (const auto& [label, number] : tally(report, items)) {
    const Node button = add(bar, "button", "", {{"data-state", label}, {"aria-pressed", "false"}});
    add(button, "b", with_commas(number));
    add(button, "span", label);
  }
  add(bar, "input", "",
      {{"type", "search"}, {"placeholder", "Filter by target, kind, file or id"}, {"aria-label", "Filter"}});
  const Node list = add(body, "section", "", {{"id", "findings"}});
  const auto groups = by_cause(items);
  for (const std::span<const Item> group : groups) {
    const Node cause = add(list, "div", "", {{"class", "cause"}});
    add_finding(cause, group[0], group.size() - 1, groups.size() == 1);
    for (const Item& item : group.subspan(1)) add_finding(cause, item, 0, false);
  }
}

void add_errors(Node body, const Report& report) {
  Node table;
  for (const Result& result : report.results) {
    if (result.failure == Status::kClean) continue;
    if (!table) {
      add(body, "h2", "Not checked");
      table = add(body, "table", "", {{"id", "errors"}});
    }
    add_row(table, "td", {result.entry.empty() ? result.target : nearby(result.entry), result.error});
  }
}

void add_shards(Node body, const Report& report) {
  if (report.shards.size() < 2) return;
  add(body, "h2", "Shards");
  const Node table = add(body, "table", "", {{"id", "shards"}});
  add_row(table, "th", {"shard", "state", "started", "seconds", "cases"});
  for (const Shard& shard : report.shards) {
    add_row(table, "td",
            {std::to_string(shard.number), describe(shard), shard.started != 0 ? format_time(shard.started) : "",
             fmt::format("{:.0f}", shard.seconds), with_commas(shard.cases)});
  }
}

void add_target(Node table, const Result& result) {
  const Node row = add_row(table, "td",
                           {result.target, result.device, with_commas(result.cases),
                            fmt::format("{:.1f}", result.seconds), with_commas(result.findings.size())});
  const Node lines = add(row, "td");
  if (const auto [reached, all] = count_lines(result); all > 0) {
    add(lines, "meter", "", {{"value", std::to_string(reached)}, {"max", std::to_string(all)}});
    add(lines, "span", fmt::format("{} of {}", reached, all));
  }
  draw(add(row, "td"), result.timeline, result.seconds);
  const Node more = add(row, "td");
  for (const FileCoverage& file : result.coverage) {
    if (file.missed.empty()) continue;
    const Node details = add(more, "details");
    add(details, "summary",
        fmt::format("{} not reached in {}", count(file.missed.size(), "line"),
                    std::filesystem::path(file.file).filename().string()),
        {{"title", file.file}});
    add_source(details, file.missed);
  }
  if (result.notes.empty()) return;
  const Node details = add(more, "details");
  add(details, "summary", count(result.notes.size(), "note"));
  for (const std::string& note : result.notes) add(details, "p", note);
}

void add_targets(Node body, const Report& report) {
  // Replayed entries are summed up by target.
  std::map<std::pair<std::string, std::string>, Result> replayed;
  std::vector<const Result*> rows;
  for (const Result& result : report.results) {
    if (result.entry.empty() && (result.cases > 0 || !result.notes.empty())) rows.push_back(&result);
    if (result.entry.empty() || result.cases == 0) continue;
    const auto [sum, added] =
        replayed.try_emplace({result.target, result.device}, Result{result.target, result.device});
    if (added) rows.push_back(&sum->second);
    sum->second.cases += result.cases;
    sum->second.seconds += result.seconds;
    sum->second.findings.resize(sum->second.findings.size() + result.findings.size());
  }
  if (rows.empty()) return;
  add(body, "h2", "Targets");
  const Node table = add(add(body, "div", "", {{"class", "wide"}}), "table", "", {{"id", "targets"}});
  add_row(table, "th", {"target", "device", "cases", "seconds", "findings", "kernel lines", "coverage over time", ""});
  for (const Result* result : rows) add_target(table, *result);
  add(body, "p", "Coverage counts the cases that reached something new. Grey is earlier campaigns, and blue this run.",
      {{"class", "dim"}});
}

}  // namespace
}  // namespace wavefuzz::page

namespace wavefuzz {

std::string format_html(const Report& report) {
  const std::vector<Item> items = distinct_findings(report);
  pugi::xml_document document;
  const page::Node body = page::add(document, "main");
  page::add(body, "h1", report.is_campaign() ? "wavefuzz campaign" : "wavefuzz report");
  std::string line = summarize(report, items);
  if (report.shards.size() == 1)
    line += fmt::format("; started {}, {}", format_time(report.shards[0].started), describe(report.shards[0]));
  page::add(body, "p", line, {{"id", "summary"}, {"class", "dim"}});
  page::add_findings(body, report, items);
  page::add_errors(body, report);
  page::add_shards(body, report);
  page::add_targets(body, report);
  std::ostringstream text;
  document.save(text, "", pugi::format_raw | pugi::format_no_declaration | pugi::format_no_empty_element_tags);
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>wavefuzz report</title><style>{}</style></head>
<body>{}<script>{}</script></body></html>
)",
                     page::kStyle, text.str(), page::kScript);
}

}  // namespace wavefuzz
