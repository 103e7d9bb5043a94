"""RMSNorm, a program to a row."""

import torch
import triton
import triton.language as tl

import wavefuzz


@triton.jit
def row_offset(stride):
    return tl.program_id(0).to(tl.int64) * stride


@triton.jit
def rmsnorm_kernel(out, x, weight, n, x_stride, eps, BLOCK: tl.constexpr, ROW_OFFSET: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    inside = columns < n
    row = tl.load(x + ROW_OFFSET(x_stride) + columns, mask=inside, other=0).to(tl.float32)
    scale = tl.rsqrt(tl.sum(row * row) / n + eps)
    gain = tl.load(weight + columns, mask=inside).to(tl.float32)
    tl.store(out + ROW_OFFSET(n) + columns, row * scale * gain, mask=inside)


def rmsnorm(x, weight, eps, row_offset=row_offset):
    m, n = x.shape
    out = torch.empty((m, n), dtype=x.dtype, device=x.device)
    block = max(triton.next_power_of_2(n), 256)
    rmsnorm_kernel[(m,)](out, x, weight, n, x.stride(0), eps, block, row_offset, num_warps=min(block // 256, 4))
    return out


DOMAIN = {"dtypes": ["f16", "bf16", "f32"], "strided": True}


@wavefuzz.target("rmsnorm", **DOMAIN)
def triton_rmsnorm(op):
    return rmsnorm(op.x, op.weight, op.eps)
