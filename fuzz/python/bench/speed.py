"""The processor time of a launch on the executor, with every check on, beside that of Triton's interpreter.

PYTHONPATH=fuzz/python python3 fuzz/python/bench/speed.py build/bin/wavefuzz
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
import triton
import triton.language as tl

import wavefuzz


@triton.jit
def rmsnorm_kernel(out, x, weight, n, eps, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    offsets = tl.program_id(0) * n + columns
    row = tl.load(x + offsets, mask=columns < n, other=0).to(tl.float32)
    gain = tl.load(weight + columns, mask=columns < n).to(tl.float32)
    tl.store(out + offsets, row * tl.rsqrt(tl.sum(row * row) / n + eps) * gain, mask=columns < n)


@triton.jit
def matmul_kernel(c, a, b, n, TILE: tl.constexpr, STEP: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for first in range(0, n, STEP):
        steps = first + tl.arange(0, STEP)
        total = tl.dot(tl.load(a + rows * n + steps[None, :]), tl.load(b + steps[:, None] * n + columns), total)
    tl.store(c + rows * n + columns, total)


def timed(launch, *tensors):
    start = time.process_time()
    launch(*tensors)
    seconds = time.process_time() - start
    with open(os.environ["TIMES"], "a") as times:
        print(seconds, file=times)


def rmsnorm(out, x, weight):
    rmsnorm_kernel[(7,)](out, x, weight, 769, 1e-6, 1024)


def matmul(c, a, b):
    matmul_kernel[(4, 4)](c, a, b, 256, 64, 32)


@wavefuzz.target("rmsnorm", dtypes=["f16"], values={"m": [7], "n": [769], "eps": [1e-6]})
def rmsnorm_7x769(op):
    timed(rmsnorm, op.out, op.x, op.weight)


@wavefuzz.target("gemm", dtypes=["f16"], values={"m": [256], "n": [256], "k": [256]})
def matmul_256(op):
    timed(matmul, op.c, op.a, op.b)


# The launch, its tensors' shapes, and how often the executor and the interpreter run it.
CASES = {
    "rmsnorm_7x769": (rmsnorm, [(7, 769), (7, 769), (769,)], 2000, 100),
    "matmul_256": (matmul, [(256, 256)] * 3, 100, 20),
}


def median_seconds(command, **environment):
    with tempfile.TemporaryDirectory() as folder:
        times = Path(folder, "times")
        environment |= {"TIMES": str(times), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        subprocess.run(command, env=os.environ | environment, check=True, stdout=subprocess.DEVNULL)
        return statistics.median(map(float, times.read_text().split()))


if __name__ == "__main__" and os.environ.get("TRITON_INTERPRET"):
    launch, shapes, _, repeats = CASES[sys.argv[1]]
    for _ in range(repeats):
        timed(launch, *(torch.randn(shape, dtype=torch.float16) for shape in shapes))
elif __name__ == "__main__":
    for name, (_, _, runs, _) in CASES.items():
        ours = median_seconds([sys.argv[1], "fuzz", f"{__file__}:{name}", "--runs", str(runs), "--seed", "1"])
        theirs = median_seconds([sys.executable, __file__, name], TRITON_INTERPRET="1")
        print(f"{name}: executor {ours * 1e3:.3f} ms, interpreter {theirs * 1e3:.2f} ms, ratio {theirs / ours:.1f}")
