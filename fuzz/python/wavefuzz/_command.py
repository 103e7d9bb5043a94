"""Starting the wavefuzz command from Python."""

import importlib.util
import os
import sys
from pathlib import Path


def program() -> Path:
    package = Path(__file__).parent
    # A wheel has the installation inside the package. Elsewhere the package lies in its share/wavefuzz/python/.
    return (package / "_home/lib/wavefuzz" if (package / "_home").exists() else package.parents[3]) / "bin/wavefuzz"


def main() -> None:
    # The environment that wavefuzz was installed into need not be active. Without torch it holds only the command.
    if importlib.util.find_spec("torch") is not None:
        os.environ.setdefault("WAVEFUZZ_PYTHON", sys.executable)
    os.execv(program(), ["wavefuzz", *sys.argv[1:]])
