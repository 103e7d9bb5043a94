"""What the targets here share: an op that doubles a vector, and kernels with few variants."""

import triton
import triton.language as tl

from wavefuzz import Input, Output

DOUBLING = {
    "sizes": {"n": (1, 200)},
    "tensors": {"x": Input("n"), "out": Output("n")},
    "reference": lambda x: 2 * x,
}
jit = triton.jit(do_not_specialize=["n"])


@jit
def double(out, x, n, BLOCK: tl.constexpr = 256):
    at = tl.arange(0, BLOCK)
    tl.store(out + at, 2 * tl.load(x + at, mask=at < n), mask=at < n)  # doubles


@jit
def add_to(out, x, n):
    at = tl.arange(0, 256)
    tl.store(out + at, tl.load(out + at, mask=at < n) + tl.load(x + at, mask=at < n), mask=at < n)  # adds


@triton.jit
def on_peer(pointer, bases, rank, peer):
    return (pointer.to(tl.uint64) - tl.load(bases + rank) + tl.load(bases + peer)).to(pointer.dtype)


@jit
def scatter(inbox, flags, x, bases, n, rank, world):
    """Puts `x` into row `rank` of every rank's inbox, and then counts itself in that rank's flag."""
    at = tl.arange(0, 256)
    for peer in range(world):
        row = on_peer(inbox, bases, rank, peer) + rank * n
        tl.store(row + at, tl.load(x + at, mask=at < n), mask=at < n)  # scatters
        tl.debug_barrier()
        tl.atomic_add(on_peer(flags, bases, rank, peer), 1, sem="release", scope="sys")


@jit
def sum_rows(out, inbox, flags, n, world, awaited):
    while tl.atomic_add(flags, 0, sem="acquire", scope="sys") < awaited:  # waits
        pass
    at = tl.arange(0, 256)
    total = tl.zeros((256,), tl.float32)
    for row in range(world):
        total += tl.load(inbox + row * n + at, mask=at < n)
    tl.store(out + at, total, mask=at < n)


RANKS = {"values": {"world": [3]}, "ranges": {"n": (2, 200)}}
