// Ops in which each rank's `out` is made of stretches of the ranks' `in`: copied from one rank, or summed over all.
#pragma once

#include "reference/world.h"

namespace wavefuzz {

class Collective : public Op {
 public:
  static constexpr int kSumOfAll = -1;
  struct Stretch {
    int source;  ///< A rank, or `kSumOfAll`.
    Share within_in;
  };

  Collective(Domain& domain, bool divides);

  bool lay_out(Case& values, Layout& layout) const final;
  void generate(const Case& values, Source source, Images images) const final;
  [[nodiscard]] std::optional<Mismatch> judge(const Case& values, Source source, Images images,
                                              const Contracts& contracts) const final;
  [[nodiscard]] std::string explain(const Case& values, Source source, Images images,
                                    const Mismatch& mismatch) const final;
  [[nodiscard]] std::optional<Provenance> provenance(const Case& values, const TensorSpec& tensor,
                                                     int64_t column) const final;

 protected:
  [[nodiscard]] virtual int in_length(int n, int /*world*/, int /*rank*/) const { return n; }
  /// The rank's `out`, from its start to its end.
  [[nodiscard]] virtual std::vector<Stretch> out(int n, int world, int rank) const = 0;

 private:
  [[nodiscard]] std::vector<Stretch> out(const Case& values, int rank) const {
    return out(static_cast<int>(values[n_]), world_.size(values), rank);
  }

  size_t dtype_;
  World world_;
  size_t n_;
  Placement in_;
  Placement out_;
  size_t family_;
};

}  // namespace wavefuzz
