"""Reads pipelines and pass options, written as for mlir-opt: `builtin.module(func.func(a{x=1 y=2},b))`."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.source import Position, Source
from ir_opt.passes.base import Pass
from ir_opt.passes.registry import find_pass, suggestion
from ir_opt.units import UNIT, parse_size

ANY_OP = "any"

_QUOTED = r""" "[^"]*" | '[^']*' | \{[^{}]*\} """
_ELEMENT = rf"""(?x) \s* (?P<name>[\w.$-]+) \s* (?: (?P<nests>\() | \{{ (?P<options>(?:{_QUOTED}|[^{{}}"'])*+) \}} )?"""
_SIZE = rf"[\d.]+ \s+ {UNIT} (?!\S)"
_OPTION = rf"""(?x) (?P<key>[^\s=]*) (?: = (?: (?P<quoted>{_QUOTED})(?!\S) | (?P<bare>{_SIZE}|\S*) ) )? \s*"""


class Step(NamedTuple):
    """A pass, and where it runs."""

    pass_: Pass
    anchors: tuple[str, ...] = (ANY_OP,)
    """The names of the ops on the way from the top op down to those that the pass is run on."""

    @property
    def name(self) -> str:
        """A pass that was never registered need not have one of its own."""
        return getattr(self.pass_, "name", type(self.pass_).__name__)


def parse_pipeline(text: str) -> list[Step]:
    steps: list[Step] = []
    anchors: list[str] = []
    source = Source("<pipeline>", text)
    offset = 0

    def accept(mark: str) -> bool:
        nonlocal offset
        while text[offset : offset + 1].isspace():
            offset += 1
        found = text.startswith(mark, offset)
        offset += found
        return found

    while True:
        element = re.compile(_ELEMENT).match(text, offset)
        if not anchors and not (element and element["nests"]):
            message = "expected pass pipeline to be wrapped with the anchor operation type, e.g. 'builtin.module(...)'"
            raise MLIRError(message, Position(source, 0))
        if not element:
            raise MLIRError("expected the name of a pass or an op", Position(source, offset))
        offset = element.end()
        if element["nests"]:
            anchors.append(element["name"])
            if not text[offset:].lstrip().startswith(")"):
                continue
        else:
            try:
                steps.append(Step(make_pass(element["name"], element["options"] or ""), tuple(anchors)))
            except MLIRError as error:
                raise MLIRError(str(error), Position(source, element.start("name"))) from None
        while anchors and accept(")"):
            anchors.pop()
        if not anchors and not text[offset:].strip():
            return steps
        if not (anchors and accept(",")):
            expected = "',' or ')'" if anchors else "the end of the pipeline"
            raise MLIRError(f"expected {expected}", Position(source, offset))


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
    for given in re.finditer(_OPTION, text.strip()):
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
