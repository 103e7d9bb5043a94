"""What the wavefuzz command runs as the worker for a Python target: start_worker.py MODULES DEVICE."""

import importlib
import sys
from pathlib import Path

import wavefuzz

del sys.path[0]
modules, device = sys.argv[1:]
family = device.partition(":")[0]
wavefuzz.__path__.append(str(Path(modules, family)))
if family == "hip":
    # That module uses the HIP runtime that torch has loaded, since a process cannot have two.
    importlib.import_module("torch")
try:
    importlib.import_module("wavefuzz._native")
except ImportError as error:
    print(f"The module for --device {device} does not load into {sys.executable}: {error}")
    sys.exit(3)
importlib.import_module("wavefuzz._session").serve(device)
