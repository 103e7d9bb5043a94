// Building report.html. It is a tree of nodes, so that no text can become markup.
#pragma once

#include <pugixml.hpp>

#include "reports/report.h"

namespace wavefuzz::page {

using Node = pugi::xml_node;
using Attributes = std::initializer_list<std::pair<const char*, std::string>>;

Node add(Node parent, const char* tag, std::string_view text = "", Attributes attributes = {});
Node add_row(Node table, const char* cell_tag, std::initializer_list<std::string> cells);

void draw(Node parent, const HeatMap& map);
void draw(Node parent, const ShapeMap& map);
/// The last `recent_seconds` are this run's.
void draw(Node parent, std::span<const Milestone> timeline, double recent_seconds);

/// The style sheet and the script, which hold nothing of a report's.
extern const std::string_view kStyle;
extern const std::string_view kScript;

}  // namespace wavefuzz::page
