#include "fuzz/sim/exec/lanes.h"

namespace wavefuzz::sim {

const Primitive* find_primitive(std::string_view name) {
  static const PrimitiveTable kTable = [] {
    PrimitiveTable table;
    add_integer_primitives(table);
    add_float_primitives(table);
    add_conversion_primitives(table);
    add_cross_lane_primitives(table);
    add_matrix_primitives(table);
    add_control_primitives(table);
    add_memory_primitives(table);
    add_print_primitives(table);
    add_heap_primitives(table);
    return table;
  }();
  return kTable.find(name);
}

}  // namespace wavefuzz::sim
