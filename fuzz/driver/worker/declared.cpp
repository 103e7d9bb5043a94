#include "fuzz/driver/worker/declared.h"

#include <cxxabi.h>
#include <dlfcn.h>

#include <cstdlib>
#include <memory>

namespace wavefuzz {
namespace {

Library& library() {
  static Library loaded;
  return loaded;
}

}  // namespace

link::Declarer& link::declare(const char* target, const char* op) {
  Declared& declared = library().targets.emplace_back();
  declared.name = target;
  declared.op = op;
  return declared;
}

const Declared& Library::target(const std::string& name) const {
  const auto found = std::ranges::find(targets, name, &Declared::name);
  if (found == targets.end()) throw bad_input("the library has no target " + name);
  return *found;
}

const Library& load_library(const std::string& path) {
  library().handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library().handle != nullptr) return library();
  const std::string error = dlerror();
  constexpr std::string_view kUndefined = "undefined symbol: ";
  const size_t at = error.find(kUndefined);
  if (at == std::string::npos) throw bad_input("cannot load " + error);
  const char* symbol = &error[at + kUndefined.size()];
  const std::unique_ptr<char, decltype(&std::free)> readable(abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr),
                                                             std::free);
  const std::string name = readable ? readable.get() : symbol;
  if (name.starts_with("hip") || name.starts_with("__hip") || name.starts_with("__cuda")) {
    throw cannot_check("the target calls " + name + ", which this device's runtime does not have");
  }
  throw bad_input("the target uses " + name +
                  ", which nothing defines; include its source, or name its library after --");
}

}  // namespace wavefuzz
