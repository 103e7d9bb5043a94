"""Correct targets that do what wrappers do."""

import torch
import triton
import triton.language as tl
from scale import DOUBLING, RANKS, add_to, double, jit, scatter, sum_rows
from triton.tools.tensor_descriptor import TensorDescriptor

import wavefuzz


def zeroed(op):
    out = torch.empty_like(op.x)
    way = op.knob("way")
    if way == "output":
        out = op.out.zero_()
    elif way == "numpy":
        out.numpy()[:] = 0
    elif way == "torch":
        out = op.x - op.x
    else:
        out.data.zero_()
    add_to[(1,)](out, op.x, op.n)
    add_to[(1,)](out, op.x, op.n)
    return out


def asks_the_card(op):
    assert op.x.is_cuda
    assert torch.version.hip
    assert torch.cuda.get_device_properties(op.x.device).multi_processor_count == op.compute_units
    with torch.cuda.device(op.x.device), torch.cuda.stream(torch.cuda.Stream()):
        return double[(1,)](op.out, op.x.to("cuda:0").cuda(), op.n)


@jit
def through_table(table, n, pair, factor: tl.float16):
    tl.assume(n > 0)
    at = tl.arange(0, 256)
    x = tl.load(table).to(tl.pointer_type(tl.float32))
    tl.store(pair[0] + at, tl.load(x + at, mask=at < n) * factor * pair[1], mask=at < n)


def pointer_table(op):
    copy = op.x + 0
    through_table[(1,)](torch.tensor([copy.data_ptr()], device="cuda"), op.n, (op.out, 0.5), 4.0)


@triton.jit
def through_descriptors(out, x):
    out.store([0], 2 * x.load([0]))


def descriptors(op):
    through_descriptors[(1,)](*(TensorDescriptor.from_tensor(tensor, [256]) for tensor in (op.out, op.x)))


@triton.jit(debug=True, do_not_specialize=["n"])
def talkative(out, x, n):
    tl.device_assert(n > 0, "no elements")
    tl.device_print("n is", n)
    double(out, x, n)


def prints(op):
    talkative[(1,)](op.out, op.x, op.n)


class Square(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return x * x

    @staticmethod
    def backward(context, gradient):
        out = torch.empty_like(gradient)
        double[(1,)](out, context.saved_tensors[0], len(out))
        return out * gradient


def backward_pass(op):
    x = op.x.requires_grad_()
    Square.apply(x).backward(torch.ones_like(x))
    return x.grad


def in_place(op):
    """All eight waves load the block, and only four store it."""
    out = op.x.clone()
    double[(1,)](out, out, op.n, num_warps=8)
    return out


def large_enough(configs, arguments, **_):
    return [config for config in configs if config.kwargs["BLOCK"] >= arguments["n"]]


CONFIGS = [triton.Config({"BLOCK": 64}), triton.Config({"BLOCK": 256})]
pruned = triton.autotune(CONFIGS, key=["n"], prune_configs_by={"early_config_prune": large_enough})(double)


def pruned_configs(op):
    with torch.inference_mode():
        out = torch.empty(op.n)
        pruned[(1,)](out, op.x, op.n)
        return {"out": out}


WRAPPERS = [asks_the_card, pointer_table, descriptors, prints, backward_pass, in_place, pruned_configs]


@wavefuzz.target("custom", **DOUBLING)
def wrappers(op):
    for wrapper in WRAPPERS:
        op.out.data.fill_(torch.nan)
        result = wrapper(op)
        result = result["out"] if isinstance(result, dict) else result
        assert torch.equal(result if isinstance(result, torch.Tensor) else op.out, 2 * op.x), wrapper
    return 2 * op.x


@wavefuzz.target("custom", knobs={"way": ["output", "numpy", "torch", "data"]}, **DOUBLING)
def written_by_torch(op):
    return zeroed(op)


@wavefuzz.target("custom", **DOUBLING)
def fills_with_the_poisons_bits(op):
    ones = torch.empty(op.n, dtype=torch.int32).fill_(-1)
    op.out.copy_(2 * op.x + 1)
    add_to[(1,)](op.out, ones, op.n)
    op.out.copy_(2 * op.x)


@wavefuzz.target("all_reduce", knobs={"on_host": [False, True]}, **RANKS)
def symmetric_heap(op):
    inbox = op.heap.empty((op.world, op.n), torch.float32)
    flags = op.heap.zeros((1,), torch.int32)
    scatter[(1,)](inbox, flags, op.in_[op.rank], op.heap.bases, op.n, op.rank, op.world)
    if op.knob("on_host"):
        op.barrier()
        return inbox.sum(0)
    return sum_rows[(1,)](op.out[op.rank], inbox, flags, op.n, op.world, op.world)
