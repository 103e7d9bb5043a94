"""Hands targets to the worker, with hooks that turn whatever their functions raise into its terms."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import torch

from wavefuzz import _declaration, _native
from wavefuzz._errors import BadInput, Finding, PeerEnded, Refused, Stop, describe, user_frames
from wavefuzz._launch import Launch
from wavefuzz._memory import ExecutorMemory, GpuMemory
from wavefuzz._native import Occasion, Verb
from wavefuzz._op import Op
from wavefuzz._target import Target
from wavefuzz._view import Members, NoMember, View

if TYPE_CHECKING:
    from wavefuzz._triton_variants import Variants

_QUERIES = {
    "where": Occasion.WHERE,
    "workspace": Occasion.WORKSPACE,
    "persistent_workspace": Occasion.PERSISTENT_WORKSPACE,
}
# Libraries import and prepare much on their first use.
_FIRST_CALL_SECONDS = 30


def _query(what: str, answer: Callable[[_native.Call], Any]) -> _native.Hook:
    """For a function that launches nothing. What it raises is a mistake in the target, and no finding."""

    def hook(call: _native.Call) -> int | _native.Stop:
        try:
            return int(answer(call))
        except Stop as stop:
            return _native.Stop(stop.status, f"{what}: {stop}")
        except BaseException as error:
            return _native.Stop(BadInput.status, f"{what} raised {describe(error)}")

    return hook


def _is_out_of_memory(error: BaseException) -> bool:
    # For the host's memory, torch has no exception of its own.
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or "DefaultCPUAllocator" in str(error)


def _symptom_of(error: BaseException) -> _native.Symptom:
    name = type(error).__name__
    frames = user_frames(error)
    location = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else ""
    kind = "launch-error" if name == "OutOfResources" else "crash"
    site = f"{name} {os.path.basename(location)}"
    return _native.Symptom(kind, site, f"the target raised {describe(error)}", location)


class Bench:
    """What all targets of a worker share."""

    def __init__(self, *, simulated: bool) -> None:
        self.variants: Variants | None = None
        self.remarks: list[str] = []
        """What the parameters of the latest case stand for."""
        self._memory = ExecutorMemory if simulated else GpuMemory
        self._called = False

    def declare(self, target: Target) -> None:
        clauses: Mapping[str, Any] = target.clauses
        _declaration.check_forms(target.clauses)
        members = Members(target)
        declared = _native.declare(target.name, members.signature.op)
        for name, values in members.listed_knobs.items():
            declared.say(Verb.KNOB, name, list(values), [])
        if self.variants is not None:
            self.variants.declare_knob(declared)

        def on_view(what: str, function: Callable[[Op], Any]) -> _native.Hook:
            return _query(what, lambda call: function(View(call, members)))

        for name, size in clauses.get("sizes", {}).items():
            if callable(size):
                declared.define(Verb.SIZE, name, on_view(f"the size {name}", size))
            else:
                _declaration.say_size(declared, name, size)
        _declaration.say_clauses(declared, target.clauses)
        for clause, occasion in _QUERIES.items():
            if clause in clauses:
                declared.attach(occasion, on_view(clause, clauses[clause]))
        if "reference" in clauses:
            from wavefuzz._reference import Reference

            reference = Reference(clauses["reference"], members)
            declared.define(Verb.REFERENCE, "reference", _query("the reference", reference.evaluate))
        if "set_up" in clauses:
            declared.attach(Occasion.SET_UP, self._launcher(clauses["set_up"], members, delivers=False))
        declared.attach(Occasion.LAUNCH, self._launcher(target.launch, members, delivers=True))

    def _launcher(self, function: Callable[[Op], object], members: Members, *, delivers: bool) -> _native.Hook:
        indexed = [name for name, values in members.listed_knobs.items() if any(n != v for n, v in values.items())]

        def hook(call: _native.Call) -> int | _native.Stop | _native.Symptom:
            if not self._called:
                self._called = True
                _native.allow_seconds(_FIRST_CALL_SECONDS)
            launch = Launch(call, members, self._memory(call.poison, call.stream))
            if launch.rank == 0:
                launch._remarks += [f"{name} is {launch.knob(name)!r}" for name in indexed]
                self.remarks = launch._remarks
            try:
                launch._run(function, delivers=delivers)
            except Refused as refusal:
                call.refuse(str(refusal), refusal.postponed)
            except PeerEnded:
                pass
            except Stop as stop:
                return _native.Stop(stop.status, f"{function.__name__}: {stop}")
            except NoMember as error:
                return _native.Stop(BadInput.status, f"{function.__name__}: {error}")
            except Finding as finding:
                return _native.Symptom(finding.kind, finding.site, str(finding), "")
            except BaseException as error:
                if not _is_out_of_memory(error):
                    return _symptom_of(error)
                call.refuse("out of memory", False)
            else:
                if self.variants is not None:
                    self.variants.ration.note_case()
            return 0

        return hook
