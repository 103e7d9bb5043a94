"""Calls a target on one case, and checks what it wrote. It needs numpy, torch and what the target itself imports.

case.json has the sizes, tensors/ the data, and wavefuzz/ the few plain types that a target is written against. Without
a GPU, Triton's interpreter runs the kernels.
"""

import importlib.util
import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch

from wavefuzz._errors import Finding, Refused, Stop
from wavefuzz._loading import import_file
from wavefuzz._target import TARGETS, Target
from wavefuzz._view import DTYPES, Members, Place, View

FOLDER = Path(__file__).parent
CASE = json.loads((FOLDER / "case.json").read_text(encoding="utf-8"))
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
POISON = 0xFF
GUARD_BYTES = 256


class Buffer:
    """A tensor, with poison before and after each row wherever the stride leaves room."""

    def __init__(self, spec: dict[str, Any]) -> None:
        self.spec = spec
        row_bytes, pitch = (-(-spec[key] * spec["bits"] // 8) for key in ("columns", "stride"))
        lead = GUARD_BYTES + spec["offset_bytes"]
        span = (spec["rows"] - 1) * pitch + row_bytes
        whole = torch.empty(lead + span + GUARD_BYTES, dtype=torch.uint8, device=DEVICE)
        self.bytes = whole[lead : lead + span]
        self.rows = self.bytes.as_strided((spec["rows"], row_bytes), (pitch, 1))
        padding = whole[lead + row_bytes :].as_strided(
            (spec["rows"] - 1, min(pitch - row_bytes, GUARD_BYTES)), (pitch, 1)
        )
        self.guards = [whole[:lead], whole[lead + span :], padding]

    def file(self, call: int, ending: str) -> Path:
        return FOLDER / f"{self.spec['file']}{f'.call{call}' if call else ''}{ending}"

    def given(self, call: int) -> torch.Tensor:
        return torch.from_numpy(np.fromfile(self.file(call, ".bin"), np.uint8)).view(self.rows.shape)

    def fill(self, call: int) -> None:
        role = self.spec["role"]
        for guard in self.guards:
            guard.fill_(POISON)
        if role in ("input", "updated"):
            self.rows.copy_(self.given(call))
        elif role != "persistent" or call == 0:
            self.rows.fill_(0 if role in ("flags", "persistent") else POISON)

    def values(self) -> Any:
        rows = self.rows.cpu().contiguous()
        if self.spec["bits"] > 16:
            return rows.view(DTYPES[self.spec["dtype"]]).numpy()
        codes: Any = rows.numpy().view(np.uint16 if self.spec["bits"] == 16 else np.uint8)
        if self.spec["bits"] == 4:
            codes = np.stack([codes & 15, codes >> 4], axis=-1).reshape(len(codes), -1)
        return np.load(FOLDER / f"tensors/{self.spec['dtype']}.codes.npy")[0][codes]

    def complaints(self, call: int) -> list[str]:
        name = self.spec["name"]
        found = [f"a byte beside {name} was written" for guard in self.guards if (guard != POISON).any()]
        if self.spec["role"] == "input" and not torch.equal(self.rows.cpu(), self.given(call)):
            found.append(f"{name} is an input, but was changed")
        if self.file(call, ".low.npy").exists():
            low, high = np.load(self.file(call, ".low.npy")), np.load(self.file(call, ".high.npy"))
            values = self.values()
            for row, column in np.argwhere(~(np.isnan(low) | ((values >= low) & (values <= high))))[:5]:
                at = row, column
                found.append(f"{name}[{row}][{column}] is {values[at]}, but should be from {low[at]} to {high[at]}")
        return found


class SavedCall:
    """A tensor's address is its place in the list."""

    rank = 0
    world = 1
    compute_units = CASE["compute_units"]

    def scalar(self, name: str) -> float:
        return float(CASE["scalars"][name])

    def knob(self, name: str) -> int:
        return int(CASE["knobs"][name])

    def tensor(self, name: str, _rank: int) -> Any:
        for index, spec in enumerate(CASE["tensors"]):
            if spec["name"] == name:
                return index, spec["dtype"], *spec["view"].values()
        return None

    def share(self, length: int, _rank: int) -> tuple[int, int]:
        return 0, length


class SavedOp(View):
    def __init__(self, target: Target, buffers: list[Buffer]) -> None:
        super().__init__(SavedCall(), Members(target))
        self._buffers = buffers

    def _make(self, place: Place) -> torch.Tensor:
        return self._buffers[place.address].bytes.view(DTYPES[place.format]).as_strided(*place.in_bytes_if_packed())


def load_target() -> Target:
    if DEVICE == "cpu":
        os.environ["TRITON_INTERPRET"] = "1"
    if importlib.util.find_spec("triton") is not None:
        from wavefuzz._triton_autotune import KNOB, Autotuners

        Autotuners(lambda _: int(CASE["knobs"].get(KNOB, 0)), print)
    sys.path.append(str(Path(CASE["original_source"]).parent))
    target: Target = getattr(import_file(FOLDER / CASE["source"]), TARGETS)[CASE["target"]]
    return target


def run_calls(target: Target) -> list[str]:
    buffers = [Buffer(spec) for spec in CASE["tensors"]]
    for call in range(CASE["calls"]):
        for buffer in buffers:
            buffer.fill(call)
        op = SavedOp(target, buffers)
        if "set_up" in target.clauses and (call == 0 or "persistent_workspace" not in target.clauses):
            target.clauses["set_up"](op)
        for value, output in op._results(target.launch(op)):
            output.copy_(value)
        if complaints := [complaint for buffer in buffers for complaint in buffer.complaints(call)]:
            return complaints
    return []


def main() -> int:
    if CASE["world"] > 1:
        print("This script runs one rank. To run them all: wavefuzz replay entry.json --target", CASE["source"])
        return 2
    try:
        complaints = run_calls(load_target())
    except Finding as finding:
        complaints = [str(finding)]
    except (Stop, Refused) as reason:
        print(reason)
        return 2
    print("\n".join(complaints) or "The results are right.")
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main())
