"""What the wavefuzz command runs as the worker for a Python target: start_worker.py MODULES DEVICE."""

import importlib.util
import sys
from pathlib import Path

import wavefuzz

del sys.path[0]
modules, device = sys.argv[1:]
family = device.partition(":")[0]
wavefuzz.__path__.append(str(Path(modules, family)))
# A GPU's module uses the runtime that torch has loaded.
torch = importlib.import_module("torch") if family != "sim" and importlib.util.find_spec("torch") else None
if family == "hip" and not (torch and torch.version.hip):
    sys.exit(f"--device hip needs a build of torch for ROCm; install one for {sys.executable}.")
try:
    importlib.import_module("wavefuzz._native")
except ModuleNotFoundError:
    built = ", ".join(str(path.relative_to(modules)) for path in sorted(Path(modules).glob("*/_native*")))
    sys.exit(
        f"No module for {family} fits {sys.executable}; there are {built}. Install wavefuzz with that Python's pip."
    )
except ImportError as error:
    sys.exit(f"The module for {family} does not load: {error}")
importlib.import_module("wavefuzz._session").serve(device)
