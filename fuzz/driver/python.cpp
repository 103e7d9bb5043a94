#include "fuzz/driver/python.h"

#include <strings.h>

#include <cstdlib>

#include "fuzz/toolchain/installation.h"
#include "reports/status.h"

namespace wavefuzz {

bool is_python(const std::filesystem::path& file) { return strcasecmp(file.extension().c_str(), ".py") == 0; }

Arguments python_worker(const Platform& platform) {
  const std::filesystem::path modules = installation_root() / "lib/python";
  if (!std::filesystem::exists(modules)) {
    throw cannot_check(
        "this wavefuzz was built without Python's headers or nanobind, so it takes no Python target; install it with "
        "pip");
  }
  const char* chosen = std::getenv("WAVEFUZZ_PYTHON");
  return {chosen != nullptr && *chosen != '\0' ? chosen : "python3", shared_folder("python") / "start_worker.py",
          modules, platform.name()};
}

}  // namespace wavefuzz
