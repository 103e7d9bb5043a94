"""Each built-in op in torch itself, which holds the shapes and types of its members to what the op means."""

import torch
from torch.nn import functional

import wavefuzz

SMALL = {"ranges": {"m": (1, 6), "n": (1, 40)}, "strided": True}


@wavefuzz.target("rmsnorm", residual=True, misaligned=True, **SMALL)
def rmsnorm(op):
    total = op.x if op.residual_in is None else op.x + op.residual_in
    out = functional.rms_norm(total.double(), (op.n,), op.weight.double(), op.eps).float()
    return out if op.residual_in is None else (out, total)


@wavefuzz.target("layer_norm", statistics=True, **SMALL)
def layernorm(op):
    results = torch.native_layer_norm(op.x.double(), (op.n,), op.weight.double(), op.bias.double(), op.eps)
    return [result.float() for result in results]


@wavefuzz.target("SiluAndMul", **SMALL)
def silu_and_mul(op):
    gate, up = op.x.double().chunk(2, dim=1)
    return (functional.silu(gate) * up).float()


@wavefuzz.target("rope", in_place=True, **SMALL)
def rope(op):
    first, second = op.x.double().chunk(2, dim=2)
    cos, sin = (table[op.positions.long()][:, None] for table in (op.cos, op.sin))
    return torch.cat([first * cos - second * sin, second * cos + first * sin], dim=2).float()


@wavefuzz.target("quantize", quantized=["int8"], families=["reals"], **SMALL)
def quantize(op):
    scale = op.x.abs().amax(1, keepdim=True) / 127
    return (op.x / scale).round().to(op.out.dtype), scale


@wavefuzz.target("topk", index_dtypes=["int64"], **SMALL)
def topk(op):
    return op.x.topk(op.k)


@wavefuzz.target("attention", grouped=True, causal=True, ranges={"m": (1, 8), "d": (1, 8)})
def attention(op):
    q, k, v = (tensor.double().transpose(1, 2) for tensor in (op.q, op.k, op.v))
    out = functional.scaled_dot_product_attention(q, k, v, is_causal=op.causal, scale=op.scale, enable_gqa=True)
    return out.transpose(1, 2).float()


@wavefuzz.target("gemm", batched=True, alpha_beta=True, bias=True, a_layouts=["row", "column"], **SMALL)
def gemm(op):
    product = torch.baddbmm(op.c.double(), op.a.double(), op.b.double(), alpha=op.alpha, beta=op.beta)
    return (product if op.bias is None else product + op.bias).float()


@wavefuzz.target("all_to_all", uneven=True, ranges={"world": (1, 4), "n": (1, 40)}, values={"reuse": [0]})
def all_to_all(op):
    return torch.cat([own[op.share(op.rank)] for own in op.in_])
