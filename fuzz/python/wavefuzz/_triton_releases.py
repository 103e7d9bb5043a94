"""Which releases of Triton there is a driver for."""

from wavefuzz._errors import CannotCheck

_OLDEST = (3, 6)
WORKING = "the releases that work are 3.6, 3.7, 3.8 and 3.9"


def require_supported(version: str) -> None:
    """A later release is tried, and refused only if it does not work."""
    if tuple(map(int, version.split(".")[:2])) < _OLDEST:
        raise CannotCheck(f"Triton {version} is too old; {WORKING}")
