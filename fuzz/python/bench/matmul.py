"""A plain Triton matmul under many tile configs, on inputs whose sums are exact, so that every bit is demanded.

Triton lays the operands out for the matrix cores by itself, so this checks the executor's layouts against its own:

    wavefuzz fuzz fuzz/python/bench/matmul.py --device sim:gfx950 --runs 4000
"""

import itertools

import triton
import triton.language as tl

import wavefuzz

TILES = [
    (16, 16, 32),
    (16, 64, 64),
    (32, 32, 16),
    (32, 32, 64),
    (64, 16, 128),
    (64, 64, 32),
    (64, 128, 64),
    (128, 64, 32),
]
# Waves, the side of a matrix instruction, and stages.
SCHEDULES = [(1, 16, 1), (2, 32, 2), (4, 16, 2), (8, 0, 2)]
CONFIGS = [
    triton.Config({"M": m, "N": n, "K": k, "matrix_instr_nonkdim": side}, num_warps=waves, num_stages=stages)
    for (m, n, k), (waves, side, stages) in itertools.product(TILES, SCHEDULES)
]


@triton.jit(do_not_specialize=["m"])
def matmul(c, a, b, m, n, k, b_row_stride, b_column_stride, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    rows = tl.program_id(0) * M + tl.arange(0, M)[:, None]
    columns = tl.program_id(1) * N + tl.arange(0, N)[None, :]
    total = tl.zeros((M, N), tl.float32)
    for first in range(0, k, K):
        steps = first + tl.arange(0, K)
        left = tl.load(a + rows * k + steps[None, :], mask=(rows < m) & (steps[None, :] < k), other=0.0)
        places = steps[:, None] * b_row_stride + columns * b_column_stride
        right = tl.load(b + places, mask=(steps[:, None] < k) & (columns < n), other=0.0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * n + columns, total, mask=(rows < m) & (columns < n))


tuned = triton.autotune(CONFIGS, key=[])(matmul)
FP8 = ["fp8_e4m3_fnuz"] if triton.runtime.driver.active.get_current_target().arch == "gfx942" else ["fp8_e4m3"]


@wavefuzz.target(
    "gemm",
    dtypes=["f16", "bf16", *FP8],
    out_dtypes=["f32"],
    b_layouts=["row", "column"],
    families=["integers", "cancellation", "one_hot"],
    ranges={"m": (1, 256), "n": (16, 256), "k": (16, 512)},
    multiples={"n": 16, "k": 16},
)
def exact_matmul(op):
    def grid(config):
        return triton.cdiv(op.m, config["M"]), triton.cdiv(op.n, config["N"])

    tuned[grid](op.c, op.a, op.b, op.m, op.n, op.k, *op.b.stride())
