"""Each target has one fault."""

import torch
import triton
import triton.language as tl
from scale import DOUBLING, RANKS, add_to, double, jit, scatter, sum_rows

import wavefuzz


@wavefuzz.target("custom", **DOUBLING)
def short_allocation(op):
    double[(1,)](torch.empty(op.n // 2 + 1, device="cuda"), op.x, op.n)
    return 2 * op.x


@wavefuzz.target("custom", **DOUBLING)
def short_torch_result(op):
    double[(1,)](op.out, op.x[:128] + 0, op.n)


@wavefuzz.target("custom", **DOUBLING)
def adds_to_poison(op):
    out = op.x.new_empty(op.n)
    add_to[(1,)](out, op.x, op.n)
    add_to[(1,)](out, op.x, op.n)
    return out


@wavefuzz.target("custom", **DOUBLING)
def unwritten_tail(op):
    out = torch.empty_like(op.x)
    double[(1,)](out, op.x, op.n, 128)
    return out


@jit
def assuming(out, x, n):
    tl.assume(n > 1)
    double(out, x, n)


@wavefuzz.target("custom", **DOUBLING)
def false_assumption(op):
    assuming[(1,)](op.out, op.x, op.n)


@triton.jit(debug=True, do_not_specialize=["n"])
def asserting(out, x, n):
    tl.device_assert(n < 100, "too long")
    double(out, x, n)


@wavefuzz.target("custom", **DOUBLING)
def false_assertion(op):
    asserting[(1,)](op.out, op.x, op.n)


@jit
def divide_by_first(out, n):
    at = tl.arange(0, 256)
    first = tl.load(out)
    tl.store(out + at, tl.load(out + at, mask=at < n) / first, mask=at < n)


@wavefuzz.target("custom", **DOUBLING)
def overwrites_what_waves_share(op):
    divide_by_first[(1,)](op.x.clone(), op.n)
    return 2 * op.x


def pick_block(n):
    return {0: 256}[n // 100]


@wavefuzz.target("custom", **DOUBLING)
def raises(op):
    double[(1,)](op.out, op.x, op.n, pick_block(op.n))


tuned = triton.autotune([triton.Config({"BLOCK": block}) for block in (256, 128, 512)], key=["n"])(double)


@wavefuzz.target("custom", **DOUBLING)
def one_bad_config(op):
    tuned[(1,)](op.out, op.x, op.n)


@wavefuzz.target("custom", **DOUBLING)
def wrong_shape(op):
    return 2 * op.x[:50]


def squares_backward(x, weight, gradient):
    x, weight = x.requires_grad_(), weight.requires_grad_()
    return torch.autograd.grad(x * x * weight, (x, weight), gradient)


@wavefuzz.target(
    "custom",
    dtypes=["bf16"],
    sizes={"m": (1, 16), "n": (1, 8)},
    tensors={
        "x": wavefuzz.Input("m n"),
        "weight": wavefuzz.Input("n"),
        "gradient": wavefuzz.Input("m n"),
        "dx": wavefuzz.Output("m n"),
        "dweight": wavefuzz.Output("n"),
    },
    reference=squares_backward,
)
def narrow_second_output(op):
    x, gradient = op.x.float(), op.gradient.float()
    return (2 * x * op.weight * gradient).bfloat16(), (x * x * gradient).bfloat16().sum(0)


@wavefuzz.target("all_reduce", **RANKS)
def short_heap_tensor(op):
    inbox = op.heap.empty((op.world - 1, op.n), torch.float32)
    flags = op.heap.zeros((1,), torch.int32)
    scatter[(1,)](inbox, flags, op.in_[op.rank], op.heap.bases, op.n, op.rank, op.world)


@wavefuzz.target("all_reduce", **RANKS)
def waits_for_too_many(op):
    inbox = op.heap.empty((op.world, op.n), torch.float32)
    flags = op.heap.zeros((1,), torch.int32)
    scatter[(1,)](inbox, flags, op.in_[op.rank], op.heap.bases, op.n, op.rank, op.world)
    sum_rows[(1,)](op.out[op.rank], inbox, flags, op.n, op.world, op.world + 1)


@wavefuzz.target("all_reduce", **RANKS)
def skips_barrier(op):
    if op.rank != 1:
        op.barrier()
