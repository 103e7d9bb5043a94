"""How a target's call ends early. These pass through a wrapper's own `except Exception`."""

import traceback
from pathlib import Path
from typing import ClassVar


class Stop(BaseException):
    """Ends the run."""

    status: ClassVar[int]


class BadInput(Stop):
    status = 2


class CannotCheck(Stop):
    status = 3


class Refused(BaseException):
    def __init__(self, reason: str, *, postponed: bool = False) -> None:
        super().__init__(reason)
        self.postponed = postponed


class Finding(BaseException):
    def __init__(self, kind: str, site: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind
        self.site = site


class PeerEnded(BaseException):
    """Another rank has failed, and reports why."""


_OWN_FOLDER = str(Path(__file__).parent)
_LIBRARIES = ("torch", "triton", "importlib")


def user_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """From the outermost in: those that belong neither to wavefuzz nor to the libraries under every target."""
    summaries = traceback.extract_tb(error.__traceback__)
    modules = (str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_tb(error.__traceback__))
    return [
        summary
        for summary, module in zip(summaries, modules, strict=False)
        if not summary.filename.startswith(_OWN_FOLDER) and module.partition(".")[0] not in _LIBRARIES
    ]


def describe(error: BaseException) -> str:
    """The exception on the first line, and then its traceback."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith((_OWN_FOLDER, "<frozen"))]
    summary = str(error).partition("\n")[0]
    text = f"{type(error).__name__}{': ' if summary else ''}{summary}\n{''.join(report.format()).rstrip()}"
    return text.encode(errors="backslashreplace").decode()
