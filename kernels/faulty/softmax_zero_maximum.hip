// The running maximum starts at zero, so a row far below that underflows
#include "../softmax.h"

using namespace kernels::softmax;

struct Faulty : Pieces {
  static constexpr float kFirstMaximum = 0;
};

WAVEFUZZ_TARGET(softmax_zero_maximum, launch<Faulty>).with(domain);
