"""Reads the options of a pass, written as for mlir-opt: `a=1 b='x y' c`."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ir_opt.ir.diagnostics import MLIRError
from ir_opt.passes.base import Pass
from ir_opt.passes.registry import find_pass, suggestion
from ir_opt.units import UNIT, parse_size

QUOTED = r""" "[^"]*" | '[^']*' | \{[^{}]*\} """
_SIZE = rf"[\d.]+ \s+ {UNIT} (?!\S)"
_OPTION = rf"""(?x) (?P<key>[^\s=]*) (?: = (?: (?P<quoted>{QUOTED})(?!\S) | (?P<bare>{_SIZE}|\S*) ) )? \s*"""


def parse_bool(text: str) -> bool:
    if text.lower() not in ("true", "false", "1", "0"):
        raise ValueError(text)
    return text.lower() in ("true", "1")


def _parse_int(text: str) -> int:
    return int(text, 16 if text.startswith("0x") else 10)


class PassOption(NamedTuple):
    field: dataclasses.Field[Any]
    kind: str
    """A key of `_KINDS`."""

    @property
    def is_required(self) -> bool:
        return self.field.default is dataclasses.MISSING and self.field.default_factory is dataclasses.MISSING


_KINDS: dict[str, tuple[Callable[[str], object], str]] = {
    "bool": (parse_bool, "true or false"),
    "int": (_parse_int, "an integer"),
    "str": (str, "text"),
    "Bytes": (parse_size, "a size such as 4MiB, 4MB, 512k or 65536"),
}


def options_of(cls: type[Pass]) -> dict[str, PassOption]:
    """By the names that users write. A field of any other type can be set from Python only."""
    options = {}
    for field in dataclasses.fields(cls):
        # An annotation is a type, or its text under `from __future__ import annotations`.
        kind = str(getattr(field.type, "__name__", field.type)).removesuffix(" | None")
        if field.init and kind in _KINDS:
            options[field.name.replace("_", "-")] = PassOption(field, kind)
    return options


def make_pass(name: str, text: str) -> Pass:
    """`text` is its options: `a=1 b='x y' c`, where a bare name means true."""
    cls = find_pass(name)
    options = options_of(cls)
    values = {}
    for given in re.finditer(_OPTION, text.strip()) if text else ():  # Spares compiling the pattern.
        if not given[0]:
            continue
        key, value = given["key"], given["quoted"][1:-1] if given["quoted"] else given["bare"]
        if key not in options:
            known = f"; it has {', '.join(options)}" if options else "; it has none"
            raise MLIRError(f"pass '{name}' has no option '{key}'{suggestion(key, options) or known}")
        field, kind = options[key]
        convert, expected = _KINDS[kind]
        if value is None and kind != "bool":
            raise MLIRError(f"option '{key}' of pass '{name}' needs a value: {key}=...")
        try:
            values[field.name] = True if value is None else convert(value)
        except ValueError:
            raise MLIRError(f"option '{key}' of pass '{name}' takes {expected}, not '{value}'") from None
    for key, option in options.items():
        if option.is_required and option.field.name not in values:
            raise MLIRError(f"pass '{name}' needs the option {key}=...")
    return cls(**values)
