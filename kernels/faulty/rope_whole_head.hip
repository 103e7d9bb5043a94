// An element's partner is half a head away, even where only part of the head is rotated
#include "../rope.h"

using namespace kernels::rope;

struct Faulty : Pieces {
  __device__ static int distance(int n, int /*rotary*/) { return n / 2; }
};

WAVEFUZZ_TARGET(rope_whole_head, launch<Faulty>).with(domain);
