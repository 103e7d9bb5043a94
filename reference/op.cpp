#include "reference/op.h"

#include <map>

namespace wavefuzz {
namespace {

std::map<std::string, OpRegistration::Make>& registry() {
  static std::map<std::string, OpRegistration::Make> ops;
  return ops;
}

}  // namespace

OpRegistration::OpRegistration(const char* name, Make make) noexcept { registry()[name] = make; }

std::unique_ptr<Op> make_op(const std::string& name, Domain& domain) {
  const auto found = registry().find(name);
  if (found == registry().end()) throw bad_input("this wavefuzz has no op " + name + "; build the target again");
  return found->second(domain);
}

}  // namespace wavefuzz
