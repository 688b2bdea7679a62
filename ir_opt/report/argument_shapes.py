"""`--arg-shapes`: what the user knows of a function's arguments."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ir_opt.analysis.find_functions import describe
from ir_opt.analysis.peak.profile import qualified_name
from ir_opt.analysis.peak.sizes import parameters
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.interfaces.evaluation import Array, StaticValue
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import UNKNOWN, IndexType, IntegerType, MemRefType, Type

_ENTRY = re.compile(r"_|-?\d{1,18}|(\d{1,18}|\?)(x(\d{1,18}|\?))*", re.ASCII)


class _Misfit(Exception):
    pass


class _Given(NamedTuple):
    text: str
    function: str | None
    entries: list[str]


class ArgumentShapes:
    """A list that names a function is for that one. Any other is for each function that it fits."""

    def __init__(self, options: Sequence[str]) -> None:
        self._given = sorted(map(_parse, options), key=lambda given: given.function is None)
        self._unused = {given.text: "no function with a body has that name" for given in self._given}
        self._explained: set[str] = set()

    def of(self, function: Operation) -> Sequence[StaticValue]:
        names = {describe(function), qualified_name(function)} if self._given else set()
        fitting = []
        for text, name, entries in self._given:
            if name is None or name in names:
                try:
                    fitting.append(_fit(entries, [value.type for value in parameters(function)]))
                    self._unused.pop(text, None)
                except _Misfit as misfit:
                    if text in self._unused and text not in self._explained:
                        self._unused[text] = f"{describe(function)} {misfit}"
                        self._explained.add(text)
        return fitting[0] if fitting else ()

    def check_all_used(self) -> None:
        if self._unused:
            text, reason = next(iter(self._unused.items()))
            raise MLIRError(f"'--arg-shapes={text}' fits no function: {reason}")


def _parse(text: str) -> _Given:
    name, equals, listed = text.rpartition("=")
    entries = [entry.strip() for entry in listed.split(",")]
    if not all(map(_ENTRY.fullmatch, entries)):
        raise MLIRError(f"option '--arg-shapes' takes a list such as '@forward=2x128x256,_,7', not {text!r}")
    return _Given(text, "@" + name.removeprefix("@") if equals else None, entries)


def _fit(entries: Sequence[str], types: Sequence[Type]) -> list[StaticValue]:
    if len(entries) > len(types):
        raise _Misfit(f"has {len(types)} argument{'s' * (len(types) != 1)}")
    return [_fit_one(entry, type, number) for number, (entry, type) in enumerate(zip(entries, types, strict=False))]


def _fit_one(entry: str, type: Type, number: int) -> StaticValue:
    if entry == "_":
        return None
    sizes = tuple(None if size == "?" else int(size) for size in entry.split("x"))
    if isinstance(type, IntegerType | IndexType) and len(sizes) == 1:
        if (sizes[0] or 0).bit_length() <= type.width:
            return sizes[0]
    elif entry[0] != "-" and (type is UNKNOWN or (isinstance(type, MemRefType) and _has_shape(type, sizes))):
        return Array(sizes)
    raise _Misfit(f"takes '{type}' as argument #{number}, not {entry}")


def _has_shape(type: MemRefType, sizes: Sequence[int | None]) -> bool:
    if type.shape is None:
        return True
    return len(sizes) == len(type.shape) and all(
        None in pair or pair[0] == pair[1] for pair in zip(sizes, type.shape, strict=True)
    )
