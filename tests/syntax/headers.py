"""What the C++ headers of the installed MLIR say about the syntax of each op."""

import functools
import re
from pathlib import Path
from typing import NamedTuple

import pytest

_INCLUDE = Path("/usr/lib/llvm-22/include/mlir")


class OpClass(NamedTuple):
    properties: set[str]
    has_default_dialect: bool


@functools.cache
def op_classes():
    """By the op's name."""
    if not _INCLUDE.is_dir():
        pytest.skip("needs MLIR's headers (Debian: libmlir-22-dev)")
    found = {}
    for header in [_INCLUDE / "IR/BuiltinOps.h.inc", *_INCLUDE.glob("Dialect/**/*.h.inc")]:
        for text in header.read_text(encoding="utf-8").split("\nclass "):
            if name := re.search(r'getOperationName\(\) \{\s*return ::llvm::StringLiteral\("(.*)"\)', text):
                listed = re.search(r"attrNames\[\] = \{(.*)\}", text)
                properties = set(re.findall(r'"(\w+)"', listed[1] if listed else ""))
                found[name[1]] = OpClass(properties, "StringRef getDefaultDialect()" in text)
    return found
