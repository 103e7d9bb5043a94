"""Declare Triton and PyTorch kernels as targets of the wavefuzz command. docs/python.md is the manual."""

from wavefuzz._op import Op
from wavefuzz._target import target
from wavefuzz._tensors import Indices, Input, Offsets, Output, Scratch, Updated

__all__ = ["Indices", "Input", "Offsets", "Op", "Output", "Scratch", "Updated", "target"]
