// AllReduce:  out[r] = the sum of every in[s].
#include "reference/collective.h"

namespace wavefuzz {
namespace {

struct AllReduce final : Collective {
  explicit AllReduce(Domain& domain) : Collective(domain, false) {}

  [[nodiscard]] std::vector<Stretch> out(int n, int /*world*/, int /*rank*/) const override {
    return {{kSumOfAll, {0, n}}};
  }
};

const OpRegistration kRegistration("AllReduce", construct<AllReduce>);

}  // namespace
}  // namespace wavefuzz
