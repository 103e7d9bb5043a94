"""torch_loop.py SECONDS: cases a second of the test loop that one would write in PyTorch, on one host thread."""

import random
import sys
import time

import torch
from torch.nn.functional import rms_norm

EPS = 1e-5


def check(m: int, n: int) -> None:
    x = torch.randn(m, n).half()
    weight = torch.randn(n).half()
    actual = rms_norm(x.cuda(), (n,), weight.cuda(), EPS).cpu()
    wide = x.double()
    expected = wide * torch.rsqrt(wide.square().mean(-1, keepdim=True) + EPS) * weight.double()
    if not ((actual.double() - expected).abs() <= 1e-2 + 1e-2 * expected.abs()).all():
        sys.exit(f"wrong at {m} x {n}")


def rate(seconds: float) -> float:
    started = time.perf_counter()
    cases = 0
    while time.perf_counter() - started < seconds:
        check(random.randint(1, 16), random.randint(1, 2048))
        cases += 1
    return cases / (time.perf_counter() - started)


torch.set_num_threads(1)
rate(1)
print(round(rate(float(sys.argv[1]))))
