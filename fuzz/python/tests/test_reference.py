"""A bound must hold what torch computes in fp32, and little else."""

import math
import random
import struct

import pytest
import torch
from conftest import BUILD
from torch.nn import functional

import wavefuzz

wavefuzz.__path__.append(str(BUILD / "lib/python/sim"))

from wavefuzz import _llvm_text, _reals  # noqa: E402
from wavefuzz._errors import BadInput  # noqa: E402
from wavefuzz._real_operators import Arithmetic  # noqa: E402

IDS = torch.tensor([2, 0, 2, 4, 1])


def gradient_of(function):
    def backward(x, y):
        x = x.detach().requires_grad_()
        result = function(x, y)
        return torch.autograd.grad((result * result).sum(), x)[0]

    return backward


def in_place(x, y):
    out = x.clone()
    out[1:3] += y[:2]
    out[:, 0] = 0.1
    out[IDS[:2]] = y[3:]
    return out.t_().mul_(3).masked_fill_(y.T > 0, 7)


FORWARD = {
    "rms_norm": lambda x, y: x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * y[0],
    "layer_norm": lambda x, y: functional.layer_norm(x, (7,), y[0], y[1]),
    "softmax": lambda x, y: torch.softmax(x, 0) + functional.log_softmax(y, 1),
    "activations": lambda x, y: functional.silu(x) * functional.gelu(y) + functional.gelu(x, approximate="tanh"),
    "kinks": lambda x, y: functional.relu(x) + x.abs() + x.clamp(-0.5, 0.5) + torch.where(x > y, x, 0.3),
    "products": lambda x, y: functional.linear(x, y, y[:, 0]) + torch.einsum("ik,jk->ij", x, y) + x @ y[0],
    "attention": lambda x, y: functional.scaled_dot_product_attention(x[None], y[None], x[None], is_causal=True),
    "cross_entropy": lambda x, y: functional.cross_entropy(x, IDS, reduction="none"),
    "lookup": lambda x, y: functional.embedding(IDS, x) + x[IDS] + x.gather(1, IDS[:, None]),
    "joins": lambda x, y: functional.pad(torch.cat([x, y.flip(0)], 1).tril(), (1, 2), value=0.7)[:, ::2],
    "reductions": lambda x, y: x.var(1) + x.max(1).values + x.amin(1) + x.cumsum(1)[:, 3] + x.logsumexp(1),
    "positions": lambda x, y: x * torch.cos(torch.arange(7) / 3 * 10000 ** -(torch.arange(5)[:, None] / 5)),
}
FUNCTIONS = FORWARD | {f"{name}_backward": gradient_of(function) for name, function in FORWARD.items()}
del FUNCTIONS["attention_backward"]
FUNCTIONS |= {"in_place": in_place, "index_add": lambda x, y: x.index_add(0, IDS, y, alpha=0.3)}


def bounds_of(function, *inputs):
    arguments = [_reals.lift(tensor) for tensor in inputs]
    with Arithmetic():
        result = function(*arguments)
    return _reals.ends(_reals.lift(result))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_bound_is_sound_and_tight(name):
    for seed in range(5):
        x, y = torch.randn(2, 5, 7, generator=torch.Generator().manual_seed(seed))
        lows, highs = bounds_of(FUNCTIONS[name], x, y)
        for result in (FUNCTIONS[name](x, y), FUNCTIONS[name](x.double(), y.double())):
            assert result.shape == lows.shape
            assert ((lows <= result) & (result <= highs)).all()
        assert (highs - lows).max() < 1e-3 * result.abs().max()


def test_only_a_written_conversion_allows_a_rounding():
    x = torch.tensor([1 + 2**-7], dtype=torch.bfloat16)
    exact = (1 + 2**-7) ** 2
    assert [end.item() for end in bounds_of(lambda x: x * x, x)] == [exact, exact]
    assert [end.item() for end in bounds_of(lambda x: (x * x).to(x.dtype), x)] == [(x * x).item(), exact]


def test_a_number_that_rounding_decides_is_refused():
    assert bounds_of(lambda x: x * x[0].item(), torch.tensor([3.0]))[0].item() == 9
    with pytest.raises(BadInput, match="known only to within"):
        bounds_of(lambda x: x.exp().item(), torch.tensor([3.0]))


@pytest.mark.parametrize(
    ("new", "old"),
    [
        ("fmul float %1, f0x3FB8AA3B", "fmul float %1, 0x3FF7154760000000"),
        ("phi float [ -inf, %2 ], [ +qnan, %3 ]", "phi float [ 0xFFF0000000000000, %2 ], [ 0x7FF8000000000000, %3 ]"),
        ("splat (half f0x3C01), bfloat 1.100000e+00", "splat (half 0xH3C01), bfloat 0xR3F8D"),
        ("half +snan(0x1), double -0.000000e+00", "half 0xH7C01, double 0x8000000000000000"),
        ('call float @llvm.f0x1(float 0x3FF0000000000000) "1.5" ; 2.5',) * 2,
        ('!1 = !DIFile(filename: "float 1.5.py")',) * 2,
    ],
)
def test_literals_keep_their_bits_in_llvm_22s_spelling(new, old):
    assert _llvm_text.downgrade(new) == old


def test_any_float_keeps_its_value():
    generator = random.Random(1)
    for bits in (generator.getrandbits(32) for _ in range(2000)):
        (value,) = struct.unpack(">f", bits.to_bytes(4))
        spelled = _llvm_text.downgrade(f"float f0x{bits:08X}").removeprefix("float 0x")
        (widened,) = struct.unpack(">d", bytes.fromhex(spelled))
        assert widened == value or (math.isnan(widened) and math.isnan(value))
