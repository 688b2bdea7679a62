"""The text of an op with gaps for its names, which serves all ops of its prototype."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import itemgetter

from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Hole
from ir_opt.ir.term import Term, Text
from ir_opt.syntax.speller import Speller
from ir_opt.syntax.writer import Piece, RegionSlot

_BLOB_LENGTH = 4096
_INDENT, _RESULTS, _FIRST_OPERAND = range(3)

Stretch = Callable[[list[str]], Sequence[str]]
"""Picks from an op's fields the strings that make up a stretch of its text."""


class Template:
    """An op's fields are its indentation, results, operands, successors, `arguments` and location, then `constants`."""

    __slots__ = ("_picks", "_text", "arguments", "constants", "is_generic", "stops", "tail")

    def __init__(self, op: Operation, pieces: list[Piece], speller: Speller, is_generic: bool, located: bool) -> None:
        self.is_generic = is_generic
        self.arguments: list[Hole] = []
        """The region arguments that the text names."""
        self.constants: list[str] = []
        self.stops: list[tuple[Stretch, RegionSlot | Text]] = []
        """Each region, and each blob that is too large to copy into a line, with the stretch before it."""
        self._picks = [_INDENT, _RESULTS] if op.results else [_INDENT]
        """The fields of the stretch that is being built."""
        self._text = [" = "] if op.results else []
        """What follows the last of those."""

        first_successor = _FIRST_OPERAND + len(op.operands)
        first_argument = first_successor + len(op.successors)
        text = self._text
        for piece in pieces:
            if isinstance(piece, str):
                if "\n" in piece or len(piece) > _BLOB_LENGTH:
                    self._add_lines(piece)
                else:
                    text.append(piece)
            elif isinstance(piece, Term):
                if piece.length > _BLOB_LENGTH:
                    self._add_long(speller.pieces(piece))
                else:
                    text.append(speller.text(piece))
            elif isinstance(piece, RegionSlot):
                self._add_region(piece)
            elif piece.kind == "argument":
                self._add_field(first_argument + len(self.arguments))
                self.arguments.append(piece)
            else:
                self._add_field((_FIRST_OPERAND if piece.kind == "operand" else first_successor) + piece.number)
        if located:
            text.append(" loc(")
            self._add_field(first_argument + len(self.arguments))
            text.append(")")
        text.append("\n")
        self.tail = self._end_stretch()
        self.constants.reverse()

    def _add_lines(self, lines: str) -> None:
        first, *others = lines.split("\n")
        self._add_long([first])
        for line in others:
            self._text.append("\n")
            self._add_field(_INDENT)
            self._add_long([line])

    def _add_long(self, texts: Sequence[Text]) -> None:
        for text in texts:
            if len(text) > _BLOB_LENGTH:
                self.stops.append((self._end_stretch(), text))
            else:
                self._text.append(str(text))

    def _add_region(self, slot: RegionSlot) -> None:
        self._text.append("{\n")
        self.stops.append((self._end_stretch(), slot))
        self._picks.append(_INDENT)
        self._text.append("}")

    def _add_field(self, field: int) -> None:
        self._end_constant()
        self._picks.append(field)

    def _end_constant(self) -> None:
        """They are counted from the end of the fields, since it is not yet known how many others there are."""
        self.constants.append("".join(self._text))
        self._text.clear()
        self._picks.append(-len(self.constants))

    def _end_stretch(self) -> Stretch:
        self._end_constant()
        stretch = itemgetter(*self._picks)
        self._picks.clear()
        return stretch
