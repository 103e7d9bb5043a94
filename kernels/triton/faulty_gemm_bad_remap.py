"""The XCD remap is one to one only if the XCDs divide the number of programs."""

import triton
from gemm import DOMAIN, XCDS, gemm

import wavefuzz


@triton.jit
def remap(program, programs):
    return program % XCDS * (programs // XCDS) + program // XCDS


@wavefuzz.target("gemm", **DOMAIN)
def triton_gemm_bad_remap(op):
    return gemm(op.a, op.b, op.knob("splits"), remap)
