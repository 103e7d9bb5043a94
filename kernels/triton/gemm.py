"""A persistent split-K matmul. Tiles go in groups of rows, and neighbouring tiles to the same XCD."""

import torch
import triton
import triton.language as tl

import wavefuzz

XCDS = tl.constexpr(8)
GROUP_ROWS = tl.constexpr(4)


@triton.jit
def remap(program, programs):
    """The card deals programs to its XCDs in turn. This gives each XCD a run of them, also if the runs are uneven."""
    xcd = program % XCDS
    return xcd * (programs // XCDS) + tl.minimum(xcd, programs % XCDS) + program // XCDS


@triton.jit
def place_tile(tile, tile_rows, tile_columns):
    first_row = tile // (GROUP_ROWS * tile_columns) * GROUP_ROWS
    rows = tl.minimum(tile_rows - first_row, GROUP_ROWS)
    in_group = tile % (GROUP_ROWS * tile_columns)
    return first_row + in_group % rows, in_group // rows


@triton.autotune(
    configs=[
        triton.Config({"BLOCK_M": 16, "BLOCK_N": 16, "BLOCK_K": 32}, num_warps=1, num_stages=1),
        triton.Config({"BLOCK_M": 32, "BLOCK_N": 64, "BLOCK_K": 32}, num_warps=2, num_stages=2),
        triton.Config({"BLOCK_M": 64, "BLOCK_N": 64, "BLOCK_K": 64}, num_warps=4, num_stages=2),
    ],
    key=["m", "n", "k"],
)
@triton.jit(do_not_specialize=["m", "splits"])
def gemm_kernel(
    sums,
    a,
    b,
    m,
    n,
    k,
    splits,
    REMAP: tl.constexpr,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
):
    tl.assume(splits > 0)
    tile_rows, tile_columns = tl.cdiv(m, BLOCK_M), tl.cdiv(n, BLOCK_N)
    programs = tl.num_programs(0)
    for task in range(REMAP(tl.program_id(0), programs), tile_rows * tile_columns * splits, programs):
        tile_row, tile_column = place_tile(task // splits, tile_rows, tile_columns)
        rows = tile_row * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
        columns = tile_column * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
        total = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
        for first in range(task % splits * BLOCK_K, k, splits * BLOCK_K):
            steps = first + tl.arange(0, BLOCK_K)
            left = tl.load(a + rows * k + steps[None, :], mask=(rows < m) & (steps[None, :] < k), other=0.0)
            right = tl.load(b + steps[:, None] * n + columns, mask=(steps[:, None] < k) & (columns < n), other=0.0)
            total = tl.dot(left, right, total)
        tl.atomic_add(sums + rows * n + columns, total, mask=(rows < m) & (columns < n), sem="relaxed")


def gemm(a, b, splits, remap=remap):
    (m, k), n = a.shape, b.shape[1]
    sums = torch.zeros((m, n), dtype=torch.float32, device=a.device)
    units = torch.cuda.get_device_properties(a.device).multi_processor_count

    def grid(config):
        return (min(units, triton.cdiv(m, config["BLOCK_M"]) * triton.cdiv(n, config["BLOCK_N"]) * splits),)

    gemm_kernel[grid](sums, a, b, m, n, k, splits, remap)
    return sums.to(a.dtype)


DOMAIN = {"dtypes": ["f16", "bf16"], "knobs": {"splits": [1, 2, 4]}}


@wavefuzz.target("gemm", **DOMAIN)
def triton_gemm(op):
    return gemm(op.a, op.b, op.knob("splits"))
