"""Reads pipelines, written as for mlir-opt: `builtin.module(func.func(a{x=1 y=2},b))`."""

from __future__ import annotations

import re
from typing import NamedTuple

from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.source import Position, Source
from ir_opt.passes.base import Pass
from ir_opt.passes.options import QUOTED, make_pass

ANY_OP = "any"

_ELEMENT = rf"""(?x) \s* (?P<name>[\w.$-]+) \s* (?: (?P<nests>\() | \{{ (?P<options>(?:{QUOTED}|[^{{}}"'])*+) \}} )?"""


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
