"""The lanes past a row's end hold 0 in place of -inf, and so enter the maximum and the sum."""

import triton
import triton.language as tl
from softmax import DOMAIN, softmax

import wavefuzz


@triton.jit
def load_block(row, columns, n):
    return tl.load(row + columns, mask=columns < n, other=0).to(tl.float32)


@wavefuzz.target("softmax", **DOMAIN)
def triton_softmax_zero_padding(op):
    return softmax(op.x, load_block)
