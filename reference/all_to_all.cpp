// AllToAll:  out[r] = share r of in[0], share r of in[1], ...
#include "reference/collective.h"

namespace wavefuzz {
namespace {

struct AllToAll final : Collective {
  explicit AllToAll(Domain& domain) : Collective(domain, true) {}

  [[nodiscard]] std::vector<Stretch> out(int n, int world, int rank) const override {
    std::vector<Stretch> stretches(world);
    for (int source = 0; source < world; ++source) stretches[source] = {source, share_of(n, world, rank)};
    return stretches;
  }
};

const OpRegistration kRegistration("AllToAll", construct<AllToAll>);

}  // namespace
}  // namespace wavefuzz
