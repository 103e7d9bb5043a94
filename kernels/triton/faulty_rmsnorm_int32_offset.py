"""A row's offset is a product of two int32s, which wraps at 2^31 elements."""

import triton
import triton.language as tl
from rmsnorm import DOMAIN, rmsnorm

import wavefuzz


@triton.jit
def row_offset(stride):
    return tl.program_id(0) * stride


@wavefuzz.target("rmsnorm", **DOMAIN)
def triton_rmsnorm_int32_offset(op):
    return rmsnorm(op.x, op.weight, op.eps, row_offset)
