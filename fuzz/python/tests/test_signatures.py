"""An op has the same members in Python as in C++."""

import re

from conftest import ROOT

from wavefuzz._signatures import _BUILT_IN

HEADER = (ROOT / "fuzz/include/wavefuzz/ops.h").read_text()
STRUCTS = {name: (base, body) for name, base, body in re.findall(r"struct (\w+) : (\w+) {(.*?)\n};", HEADER, re.S)}


def members_in_header(struct):
    if struct == "Launch":
        return set()
    base, body = STRUCTS[struct]
    return members_in_header(base) | set(
        re.findall(r"^  (\w+)(?:<\w*>)? (\w+)(?: = (?:size|real|tensor)\(|{)", body, re.M)
    )


def test_each_op_has_the_members_of_its_struct():
    assert {op.op for op in _BUILT_IN} == set(re.findall(r'kName = "(\w+)"', HEADER)) - {"Custom"}
    for op in _BUILT_IN:
        scalars = {"int": op.sizes, "float": op.reals, "bool": op.flags}
        members = {(kind, name) for kind, names in scalars.items() for name in names.split()}
        members |= {("PerRank" if name in op.per_rank.split() else "Tensor", name) for name in op.shapes}
        assert members == members_in_header(op.op) - {("PerRank", "workspaces")}, op.op
