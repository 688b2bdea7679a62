"""The rules that a description of an op must meet, whether it comes from TOML or from Python."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ir_opt.ir.diagnostics import Diagnostic, MLIRError, note
from ir_opt.ir.interfaces import Call, positions
from ir_opt.ir.operation import Operation
from ir_opt.ir.verifier import Declaration

_ONLY_ALLOCATES = "allocates", "freed_by", "uninitialized"


class Origin(Protocol):
    """Where a description was written."""

    @property
    def is_function(self) -> bool: ...

    def error(self, message: str, key: str | None = None, *notes: Diagnostic) -> MLIRError: ...


def check_agreement(origin: Origin, keys: Mapping[str, Any]) -> None:
    """`keys` are those of a TOML entry."""
    given = {key: value for key, value in keys.items() if value}
    allocates_first = given.get("allocates") == "all" or 0 in given.get("allocates", ())
    for key in "freed_by", "uninitialized":
        if key in given and not allocates_first:
            raise origin.error(f"'{key}' needs 'allocates' to include result 0", key)
    for key in "after", "queue":
        if key in given and "asynchronous" not in given:
            raise origin.error(f"'{key}' needs 'asynchronous = true'", key)
    if "views" in given and allocates_first:
        raise origin.error("result 0 cannot be both a view and a new buffer", "views")
    if "uninitialized" in given and (other := next((key for key in given if key not in _ONLY_ALLOCATES), None)):
        raise origin.error(f"an 'uninitialized' op does nothing but allocate, so it cannot have '{other}'", other)


@dataclass(frozen=True, eq=False)
class CheckedPositions:
    """A selector that raises for an op which lacks one of its positions. It equals the list that it stands for."""

    origin: Origin
    key: str
    listed: tuple[int, ...]

    def __call__(self, op: Operation) -> Sequence[int]:
        noun, candidates = self._counted(op)
        count = len(candidates)
        for position in self.listed:
            if not -count <= position < count:
                has = f"has {count} {noun}{'' if count == 1 else 's'}"
                raise self._fault(f"position {position} in '{self.key}' is out of range: this '{op.name}' {has}", op)
        if self.key == "views" and not op.results:
            raise self._fault(f"'views' needs a result, and this '{op.name}' has none", op)
        return [candidates[position] for position in self.listed]

    def _counted(self, op: Operation) -> tuple[str, Sequence[int]]:
        """What the positions count, and where the op has those."""
        if self.key == "allocates":
            return "result", range(len(op.results))
        if self.origin.is_function and (call := op.interface(Call)):
            return "argument", positions(call.arguments, op)
        return "operand", range(len(op.operands))

    def _fault(self, message: str, op: Operation) -> MLIRError:
        return self.origin.error(message, self.key, note("the op is here", op.position))

    def __iter__(self) -> Iterator[int]:
        return iter(self.listed)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CheckedPositions | list | tuple | range) and self.listed == tuple(other)

    def __hash__(self) -> int:
        return hash(self.listed)


def verifying(interfaces: Iterable[object]) -> Declaration:
    """Lets the verifier find a wrong position before any pass does."""
    values = [value for interface in interfaces for value in getattr(interface, "__dict__", {}).values()]
    selectors = [value for value in values if isinstance(value, CheckedPositions)]

    def verify(op: Operation) -> None:
        for selector in selectors:
            selector(op)

    return Declaration(verify)
