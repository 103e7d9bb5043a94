// A libFuzzer target for every reader of text that we wrote. Each may refuse its input, and must do nothing worse.
// With WAVEFUZZ_PARSER set to one of the names below, only that reader runs.
#include <cstdlib>

#include "fuzz/case/entry.h"
#include "fuzz/driver/config.h"
#include "fuzz/sim/decode/assembly_parser.h"
#include "fuzz/sim/exec/program.h"
#include "fuzz/toolchain/cache.h"
#include "fuzz/toolchain/declarations.h"
#include "fuzz/toolchain/flags.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace wavefuzz;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const auto may_refuse = [](std::string_view name, auto parse) {
    static const char* const kOnly = std::getenv("WAVEFUZZ_PARSER");
    if (kOnly != nullptr && name != kOnly) return;
    try {
      parse();
    } catch (const Error&) {
      return;
    } catch (const sim::Unsupported&) {
      return;
    }
  };
  static const Space kSpace{{{.name = "n", .low = 1, .high = 9},
                             {.name = "dtype", .kind = Parameter::Kind::kChoice, .values = {0}, .words = {"f16"}}}};
  may_refuse("entry", [&] {
    const Entry entry = parse_entry(text);
    format_entry(entry);
    case_of(entry, kSpace, false);
  });
  may_refuse("config", [&] { parse_config(text, "fuzzed.toml", "."); });
  may_refuse("assembly", [&] { sim::parse_assembly(text); });
  may_refuse("dependencies", [&] { parse_dependencies(text); });
  may_refuse("setting", [&] { Space(kSpace).pin(text); });
  may_refuse("declarations", [&] { without(text, outline("# 1 \"a\"\n" + std::string(text)).declarations); });
  may_refuse("command", [&] { split_command(text); });
  return 0;
}
