// A grid-wide wait needs more workgroups than can be resident
#include "../collectives.h"

using namespace kernels::collectives;

struct Faulty : Pieces {
  static int workgroups(int wanted, int) { return min(wanted, kMostWorkgroups); }
};

WAVEFUZZ_TARGET(all_reduce_oversubscribed, all_reduce<Faulty>).with(all_reduce_domain);
