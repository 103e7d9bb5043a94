#include "fuzz/check/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "fuzz/check/guards.h"

namespace wavefuzz {
namespace {

std::string describe(const Evidence& evidence, const Mismatch& wrong) {
  const TensorSpec& spec = wrong.image->spec;
  const std::string expected =
      wrong.low == wrong.high ? fmt::format("{}", wrong.low) : fmt::format("from {} to {}", wrong.low, wrong.high);
  std::string text = fmt::format("{} is {}, but should be {}", label(spec, evidence.world, wrong.row, wrong.column),
                                 wrong.actual, expected);
  if (wrong.wrong > 1) text += fmt::format("; {} of the row's {} elements are wrong", wrong.wrong, spec.columns);
  if (const auto from = evidence.op.provenance(evidence.values, spec, wrong.column))
    text += fmt::format("; it comes from rank {}", from->rank);
  return text;
}

std::string explain(const Evidence& evidence, const Mismatch& mismatch) {
  const std::string fault = evidence.op.explain(evidence.values, evidence.source, evidence.images, mismatch);
  if (!fault.empty()) return ". " + fault;
  if (!std::isfinite(mismatch.actual)) return "";
  for (const NamedContract& contract : kNamedContracts) {
    Contracts looser = evidence.contracts;
    if (std::exchange(looser.*contract.flag, true) ||
        evidence.op.judge(evidence.values, evidence.source, evidence.images, looser))
      continue;
    return fmt::format(
        ". No error here is larger than {} would cause; if the kernel is meant to do that, declare "
        ".contracts({{\"{}\"}})",
        contract.meaning, contract.name);
  }
  return "";
}

std::vector<std::byte> row_bits(const Mismatch& mismatch) {
  const std::byte* row = mismatch.image->row_after(mismatch.row);
  return {row, row + mismatch.image->spec.row_bytes()};
}

/// Whether the wrong row, which held `bits`, changes with the inputs of other rows and not by itself.
std::optional<Symptom> find_leak(const Evidence& evidence, const Mismatch& mismatch,
                                 const std::vector<std::byte>& bits) {
  for (int repeat = 0; repeat < 2; ++repeat) {
    evidence.rerun(evidence.poison, std::nullopt);
    if (row_bits(mismatch) != bits) return std::nullopt;
  }
  // A small positive number in every float format.
  constexpr int kOtherBytes = 0x3c;
  for (const Image& image : evidence.images) {
    for (int64_t row = 0; image.spec.isolated && image.spec.is_generated() && row < image.spec.rows; ++row) {
      if (row != mismatch.row) std::memset(image.row_before(row), kOtherBytes, image.spec.row_bytes());
    }
  }
  const std::vector<Symptom> traced = evidence.rerun(evidence.poison, mismatch.row);
  if (row_bits(mismatch) == bits) return std::nullopt;
  if (evidence.white_box) {
    const auto load = std::ranges::find(traced, "cross-row-read", &Symptom::kind);
    return load != traced.end() ? std::optional(*load) : std::nullopt;
  }
  // A store that runs on from the row above reaches no further than one access does.
  constexpr int64_t kWidestAccess = 16;
  const TensorSpec& spec = mismatch.image->spec;
  const bool start_only = mismatch.row > 0 && mismatch.last_column + 1 < spec.columns &&
                          bytes_of(spec.dtype, mismatch.last_column) < kWidestAccess;
  return Symptom{
      start_only ? "cross-row-write" : "cross-row-read", std::string("rows of ") + spec.name,
      describe(evidence, mismatch) + (start_only ? "; only the row's start is wrong, and it changes with the other rows"
                                                 : "; it changes with the other rows")};
}

}  // namespace

Symptom diagnose(const Evidence& evidence, const Mismatch& mismatch) {
  const TensorSpec& spec = mismatch.image->spec;
  const bool poisoned = spec.role == Role::kOutput && !evidence.seen_written &&
                        holds_poison(*mismatch.image, mismatch.row, mismatch.column, evidence.poison);
  Symptom symptom{"mismatch", spec.name, describe(evidence, mismatch) + (poisoned ? "" : explain(evidence, mismatch))};
  const std::vector<std::byte> bits = row_bits(mismatch);
  if (auto unwritten = poisoned ? find_unwritten(evidence, mismatch) : std::nullopt) return *unwritten;
  if (auto leak = spec.isolated && spec.rows > 1 ? find_leak(evidence, mismatch, bits) : std::nullopt) return *leak;
  return symptom;
}

std::optional<Symptom> probe_unreferenced(const Evidence& evidence) {
  bool ran_again = false;
  for (const Image& image : evidence.images) {
    if (std::exchange(ran_again, false)) evidence.rerun(evidence.poison, std::nullopt);
    const std::optional<Mismatch> poisoned = first_poisoned(image, evidence.poison);
    if (auto unwritten = poisoned ? find_unwritten(evidence, *poisoned) : std::nullopt) return unwritten;
    ran_again = poisoned.has_value();
  }
  if (!evidence.white_box || evidence.source.below(4) != 0) return std::nullopt;
  const auto rowwise = std::ranges::find_if(evidence.images, [](const Image& image) {
    return image.spec.is_judged() && image.spec.isolated && image.spec.rows > 1 && !image.spec.has_reference;
  });
  if (rowwise == evidence.images.end()) return std::nullopt;
  const Mismatch row{&*rowwise, evidence.source.fork(1).below(rowwise->spec.rows)};
  return find_leak(evidence, row, row_bits(row));
}

}  // namespace wavefuzz
