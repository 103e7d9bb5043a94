#include "fuzz/driver/second_opinion.h"

#include <fmt/core.h>

#include <algorithm>

#include "fuzz/driver/catalog.h"
#include "fuzz/driver/interruption.h"
#include "fuzz/sim/architecture.h"
#include "fuzz/toolchain/installation.h"

namespace wavefuzz {

Platform executor_like(const Platform& gpu) {
  const std::string processor = gpu.architecture.substr(0, gpu.architecture.find(':'));
  if (sim::find_architecture(processor) != nullptr) return {Platform::Kind::kSim, processor};
  const bool narrow_waves = gpu.kind == Platform::Kind::kCuda || processor.size() > std::string_view("gfx942").size();
  return Platform::parse(narrow_waves ? "sim:gfx1100" : kDefaultDevice);
}

Examiner& SecondOpinion::examiner() {
  if (examiner_) return *examiner_;
  if (failure_) throw Error(*failure_);
  try {
    if (setup_.library == std::filesystem::absolute(source_of({setup_.source})) && setup_.command.empty())
      throw cannot_check("the target is a built library");
    if (setup_.command.empty() && !std::filesystem::exists(installation_root() / "bin/wavefuzz-worker-sim"))
      throw cannot_check("this installation has none");
    for (const Setup& own : prepare_targets({setup_.source, setup_.flags}, {executor_like(setup_.platform)})) {
      if (own.name == setup_.name) return examiner_.emplace(own);
    }
    throw cannot_check("the source declares no such target there");
  } catch (const Error& error) {
    failure_ = error;
    throw;
  }
}

void SecondOpinion::add_to(Symptom& symptom, const Entry& entry) {
  if (setup_.platform.kind == Platform::Kind::kSim || interrupted != 0) return;
  const std::string device = executor_like(setup_.platform).name();
  try {
    const Verdict verdict = examiner().run({case_of(entry, examiner().opened().space, false), entry.inputs, true});
    if (verdict.state != Verdict::State::kChecked) throw cannot_check(verdict.reason);
    if (verdict.symptoms.empty()) {
      symptom.message += fmt::format(
          ". The executor disagrees: the case passes on {}. Look at code that differs between the two, at the "
          "compiler's back end and at the hardware's rounding",
          device);
      return;
    }
    const Symptom& best = *std::ranges::max_element(verdict.symptoms, {}, [&](const Symptom& other) {
      return std::pair(!other.location.empty(), other.kind == symptom.kind);
    });
    symptom.message += fmt::format(". On {} the case gives {}: {}", device, best.kind, best.message);
    if (symptom.location.empty()) std::tie(symptom.location, symptom.stack) = std::tie(best.location, best.stack);
  } catch (const Error& error) {
    const std::string_view why = error.what();
    symptom.message +=
        fmt::format(". The executor could not look for the source line: {}", why.substr(0, why.find(":\n")));
  }
}

}  // namespace wavefuzz
