"""Importing a file of targets, and what it needs."""

import importlib
import importlib.machinery
import importlib.util
import itertools
import sys
from pathlib import Path
from types import ModuleType

from wavefuzz._errors import BadInput, CannotCheck, describe


def missing(package: str) -> CannotCheck:
    return CannotCheck(f"{sys.executable} has no {package}; install it: {sys.executable} -m pip install {package}")


def _import(path: Path) -> ModuleType:
    packages = list(itertools.takewhile(lambda folder: (folder / "__init__.py").exists(), path.parents))
    sys.path.insert(0, str(path.parents[len(packages)]))
    sys.argv = [str(path)]
    if packages:
        return importlib.import_module(".".join([*(folder.name for folder in reversed(packages)), path.stem]))
    name = f"{path.stem}_targets" if path.stem in sys.modules else path.stem
    loader = importlib.machinery.SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(sys.modules[name])
    return sys.modules[name]


def import_file(path: Path) -> ModuleType:
    """It finds its neighbours as a script does, or as a part of the package that it lies in."""
    try:
        return _import(path)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "triton":
            raise missing("triton") from None
        raise BadInput(f"cannot import {path}: {describe(error)}") from None
