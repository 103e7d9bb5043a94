// The worker for compiled targets.
#include "fuzz/driver/worker/serve.h"

namespace wavefuzz {
namespace {

class LibraryLoader final : public Loader {
 public:
  const Library& load(const std::string& path, Device& /*device*/, Board& /*board*/) override {
    return load_library(path);
  }
};

}  // namespace
}  // namespace wavefuzz

int main() {  // NOLINT(bugprone-exception-escape)
  wavefuzz::LibraryLoader loader;
  wavefuzz::serve(loader);
}
