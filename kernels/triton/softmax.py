"""Softmax over rows of any length: one pass keeps a running maximum and sum, and a second writes."""

import torch
import triton
import triton.language as tl

import wavefuzz


@triton.jit
def load_block(row, columns, n):
    return tl.load(row + columns, mask=columns < n, other=float("-inf")).to(tl.float32)


@triton.autotune(
    configs=[triton.Config({"BLOCK": 256}, num_warps=1), triton.Config({"BLOCK": 1024}, num_warps=4)], key=["n"]
)
@triton.jit
def softmax_kernel(out, x, n, LOAD_BLOCK: tl.constexpr, BLOCK: tl.constexpr):
    start = tl.program_id(0).to(tl.int64) * n
    maximum = float("-inf")
    total = 0.0
    for first in range(0, n, BLOCK):
        block = LOAD_BLOCK(x + start, first + tl.arange(0, BLOCK), n)
        larger = tl.maximum(maximum, tl.max(block))
        total = total * tl.exp(maximum - larger) + tl.sum(tl.exp(block - larger))
        maximum = larger
    for first in range(0, n, BLOCK):
        columns = first + tl.arange(0, BLOCK)
        block = LOAD_BLOCK(x + start, columns, n)
        tl.store(out + start + columns, tl.exp(block - maximum) / total, mask=columns < n)


def softmax(x, load_block=load_block):
    out = torch.empty_like(x)
    softmax_kernel[(x.shape[0],)](out, x, x.shape[1], load_block)
    return out


DOMAIN = {"dtypes": ["f16", "bf16", "f32"]}


@wavefuzz.target("softmax", **DOMAIN)
def triton_softmax(op):
    return softmax(op.x)
