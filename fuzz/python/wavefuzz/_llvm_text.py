"""Rewrites the IR of Triton releases that are built on a later LLVM, so that LLVM 22 reads it."""

import re
import struct

_TRIPLE = re.compile(r'^target triple = ".*"$', re.MULTILINE)
_DENORMALS = re.compile(r" denormal_fpenv\([^)]*\)")
_LITERAL = r"f0x[0-9A-F]+|[+-](?:inf|qnan|s?nan\(0x[0-9A-F]+\))|-?\d+\.\d+(?:e[+-]\d+)?"
_TOKEN = re.compile(
    rf'"[^"\n]*"|^!.*|;.*|(?<![\w.%@$#!-])(?:(?P<type>half|bfloat|float|double)|(?P<literal>{_LITERAL}))(?![\w.])',
    re.MULTILINE,
)
# The bits of the exponent and of the fraction.
_FIELDS = {"half": (5, 10), "bfloat": (8, 7), "float": (8, 23), "double": (11, 52)}


def _bits(literal: str, kind: str) -> int:
    exponent, fraction = _FIELDS[kind]
    if literal.startswith("f0x"):
        return int(literal[3:], 16)
    if "n" in literal:
        payload = int(literal[literal.index("(") + 1 : -1], 16) if "(" in literal else 0
        quiet = literal[1:].startswith(("qnan", "nan"))
        sign_and_exponent = (literal[0] == "-") << exponent | ((1 << exponent) - 1)
        return sign_and_exponent << fraction | quiet << (fraction - 1) | payload
    bits = int.from_bytes(struct.pack({"half": ">e", "double": ">d"}.get(kind, ">f"), float(literal)))
    return (bits + 0x8000) >> 16 if kind == "bfloat" else bits


def _old_literal(literal: str, kind: str) -> str:
    """LLVM 22 takes a decimal only if it is exact, and spells a float as the double of the same value."""
    bits = _bits(literal, kind)
    if kind in ("half", "bfloat"):
        return f"0x{'H' if kind == 'half' else 'R'}{bits:04X}"
    if kind == "float":
        if bits >> 23 & 0xFF == 0xFF:
            bits = (bits >> 31 << 11 | 0x7FF) << 52 | (bits & 0x7FFFFF) << 29
        else:
            bits = int.from_bytes(struct.pack(">d", *struct.unpack(">f", bits.to_bytes(4))))
    return f"0x{bits:016X}"


def downgrade(text: str) -> str:
    kind = "double"

    def rewrite(token: re.Match[str]) -> str:
        # A literal is of the floating-point type that was named last.
        nonlocal kind
        kind = token["type"] or kind
        return _old_literal(token["literal"], kind) if token["literal"] else token[0]

    text = _TRIPLE.sub('target triple = "amdgcn-amd-amdhsa"', text)
    # These take the same arguments as the older forms, and the executor copies at once in either case.
    text = text.replace(".load.async.lds", ".load.lds")
    return _TOKEN.sub(rewrite, _DENORMALS.sub("", text))
