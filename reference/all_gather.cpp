// AllGather:  out[r] = in[0], in[1], ..., where in[s] is as long as share s.
#include "reference/collective.h"

namespace wavefuzz {
namespace {

struct AllGather final : Collective {
  explicit AllGather(Domain& domain) : Collective(domain, true) {}

  [[nodiscard]] int in_length(int n, int world, int rank) const override { return share_of(n, world, rank).count; }
  [[nodiscard]] std::vector<Stretch> out(int n, int world, int /*rank*/) const override {
    std::vector<Stretch> stretches(world);
    for (int source = 0; source < world; ++source) stretches[source] = {source, {0, in_length(n, world, source)}};
    return stretches;
  }
};

const OpRegistration kRegistration("AllGather", construct<AllGather>);

}  // namespace
}  // namespace wavefuzz
