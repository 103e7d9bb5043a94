// ReduceScatter:  out[r] = share r of the sum of every in[s].
#include "reference/collective.h"

namespace wavefuzz {
namespace {

struct ReduceScatter final : Collective {
  explicit ReduceScatter(Domain& domain) : Collective(domain, true) {}

  [[nodiscard]] std::vector<Stretch> out(int n, int world, int rank) const override {
    return {{kSumOfAll, share_of(n, world, rank)}};
  }
};

const OpRegistration kRegistration("ReduceScatter", construct<ReduceScatter>);

}  // namespace
}  // namespace wavefuzz
