"""`--arg-shapes`: what the user knows of a function's arguments."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ir_opt.analysis.find_functions import describe
from ir_opt.analysis.peak.profile import qualified_name
from ir_opt.analysis.peak.sizes import parameters
from ir_opt.ir.diagnostics import Diagnostic, MLIRError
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
        self._fitted: set[str] = set()
        self._chosen: set[str] = set()
        self._misfits: dict[str, str] = {}
        """For a list, why the first function that it was tried on did not take it."""

    def of(self, function: Operation) -> Sequence[StaticValue]:
        names = {describe(function), qualified_name(function)} if self._given else set()
        fitting = {}
        for text, name, entries in self._given:
            if name is None or name in names:
                try:
                    fitting[text] = _fit(entries, [value.type for value in parameters(function)])
                except _Misfit as misfit:
                    self._misfits.setdefault(text, f"{describe(function)} {misfit}")
        if not fitting:
            return ()
        first = next(iter(fitting))
        self._fitted.update(fitting)
        self._chosen.add(first)
        return fitting[first]

    def check_all_used(self) -> list[Diagnostic]:
        """Raises for a list that fits nothing. Warns of one that is always overruled, so that no gate has tried it."""
        texts = [given.text for given in self._given]
        for text in texts:
            if text not in self._fitted:
                reason = self._misfits.get(text, "no function with a body has that name")
                raise MLIRError(f"'--arg-shapes={text}' fits no function: {reason}")
        return [
            Diagnostic("warning", f"'--arg-shapes={text}' is not used: each function that it fits takes another list")
            for text in texts
            if text not in self._chosen
        ]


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
