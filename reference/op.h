// An op: its parameters, its tensors, its input families, and which results are right.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fuzz/case/domain.h"
#include "reference/contracts.h"
#include "reference/formats.h"
#include "reference/output_count.h"
#include "reference/source.h"

namespace wavefuzz {

enum class Role : uint8_t {
  kInput,
  kOutput,
  kUpdated,     ///< An output that starts with values.
  kScratch,     ///< Starts as poison, and is not judged.
  kFlags,       ///< Starts each call as zero.
  kPersistent,  ///< Starts the case as zero, and keeps its contents from call to call.
};

/// A tensor as it lies in memory.
struct TensorSpec {
  const char* name;
  Role role;
  DType dtype;
  int64_t rows;  ///< Of all batches together.
  int64_t columns;
  int rank = 0;
  bool isolated = false;  ///< Whether its row i belongs to row i of the op, and to no other.
  bool transposed = false;
  int64_t batch = 1;
  int64_t stride = columns;
  int64_t offset_bytes = 0;   ///< From a 256-byte boundary.
  bool has_reference = true;  ///< Without one, `judge` says nothing about it.

  [[nodiscard]] int64_t row_bytes() const { return bytes_of(dtype, columns); }
  [[nodiscard]] int64_t stride_bytes() const { return bytes_of(dtype, stride); }
  [[nodiscard]] int64_t span_bytes() const { return (rows - 1) * stride_bytes() + row_bytes(); }
  [[nodiscard]] bool is_generated() const { return role == Role::kInput || role == Role::kUpdated; }
  [[nodiscard]] bool is_judged() const { return role == Role::kOutput || role == Role::kUpdated; }
};

/// A case made concrete.
struct Layout {
  std::vector<TensorSpec> tensors;
  std::vector<std::pair<std::string_view, double>> scalars;
  int world = 1;
  uint64_t products = 0;  ///< Multiplications or the like, where there are many more of those than elements.
};

/// A tensor's contents on the host.
struct Image {
  TensorSpec spec;
  std::byte* before = nullptr;  ///< What the kernel starts with, if that is generated.
  std::byte* after = nullptr;
  int64_t pitch = 0;

  [[nodiscard]] std::byte* row_before(int64_t row) const { return before + row * pitch; }
  [[nodiscard]] std::byte* row_after(int64_t row) const { return after + row * pitch; }
};
using Images = std::span<const Image>;

/// The first wrong element of a row.
struct Mismatch {
  const Image* image;
  int64_t row;
  int64_t column;
  int64_t last_column;  ///< That is wrong.
  int64_t wrong;        ///< How many are.
  float actual;
  float low;
  float high;
};

/// The rank that an output column comes from, and the column at which that rank's part starts.
struct Provenance {
  int rank;
  int64_t first_column;
};

/// Made from a `Domain`, to which it adds its parameters.
class Op {
 public:
  virtual ~Op() = default;

  /// Adds to an empty layout. It first makes the case consistent, and gives parameters that do not matter in it their
  /// simplest value. False if it cannot.
  virtual bool lay_out(Case& values, Layout& layout) const = 0;
  virtual void generate(const Case& values, Source source, Images images) const = 0;
  /// `source` is the one that `generate` had.
  [[nodiscard]] virtual std::optional<Mismatch> judge(const Case& values, Source source, Images images,
                                                      const Contracts& contracts) const = 0;

  /// A fault that would give this result, if one fits.
  [[nodiscard]] virtual std::string explain(const Case& /*values*/, Source /*source*/, Images /*images*/,
                                            const Mismatch& /*mismatch*/) const {
    return "";
  }
  [[nodiscard]] virtual std::optional<Provenance> provenance(const Case& /*values*/, const TensorSpec& /*tensor*/,
                                                             int64_t /*column*/) const {
    return std::nullopt;
  }

  /// For an op that may leave elements unjudged to add to.
  mutable OutputCount* outputs = nullptr;
};

/// Throws bad input.
std::unique_ptr<Op> make_op(const std::string& name, Domain& domain);

/// An op's file has one of these, at namespace scope.
struct OpRegistration {
  using Make = std::unique_ptr<Op> (*)(Domain&);
  OpRegistration(const char* name, Make make) noexcept;
};

template <class T>
std::unique_ptr<Op> construct(Domain& domain) {
  return std::make_unique<T>(domain);
}

}  // namespace wavefuzz
