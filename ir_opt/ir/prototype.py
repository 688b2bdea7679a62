"""The immutable part of an op, shared by all ops that are written alike.

Parsing, checking and printing do their work once for each prototype, not once for each op.
"""

from __future__ import annotations

import builtins
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

from ir_opt.ir.attributes import Attribute, IntegerArrayAttr
from ir_opt.ir.definitions import OpDefinition
from ir_opt.ir.lazy import cached_property
from ir_opt.ir.signature import Group, Signature, group_sizes
from ir_opt.ir.source import Source
from ir_opt.ir.term import Term
from ir_opt.ir.types import UNKNOWN, Type

SEGMENTS = "operandSegmentSizes"

A = TypeVar("A", bound=Attribute)
T = TypeVar("T", bound=Type)


class Generic(NamedTuple):
    """Written `"dialect.op"(...)`."""

    properties: frozenset[str] = frozenset()
    """The attributes that stood in `<{...}>`."""
    foreign_properties: Attribute | None = None
    """Properties that cannot be merged with the attributes, kept whole."""


class Custom(NamedTuple):
    """Written in the op's format."""

    variant: int = 0
    """Which of its formats, where MLIR versions differ."""
    inline: tuple[tuple[str, str], ...] = ()
    """The properties that stood outside the dictionary, each with the mark that led to its value."""
    in_dictionary: frozenset[str] = frozenset()
    """The properties that stood in the dictionary. The user's MLIR may have no other spelling for them."""
    has_short_body: bool = False
    """Its region was written as the name of one op, as in `linalg.map { arith.addf }`."""


class Hole(NamedTuple):
    """Where an opaque op's text names a part of the op."""

    kind: str
    """ "operand", "successor", "region", or "argument" of `region`."""
    number: int
    region: int = 0


class Opaque(NamedTuple):
    """Written in a syntax that we do not know."""

    parts: tuple[str | Term | Hole, ...]
    """All that follows the name."""
    symbol: tuple[str, ...] = ()
    """The first `@symbol` in it, which the op may define or refer to."""
    echoes: tuple[int, ...] = ()
    """The regions whose arguments have the names that the text gives to those of the first."""
    relabeled: frozenset[Hole] = frozenset()
    """The arguments that the text names, and their block's label names again."""
    lacks_prefix: bool = False
    """Its name was written without the dialect, which the op around it implies."""

    @property
    def text(self) -> str:
        """With `%0`, `%1`, ... for the operands, and nothing for other holes."""
        return "".join(
            (f"%{part.number}" if part.kind == "operand" else "") if isinstance(part, Hole) else str(part)
            for part in self.parts
        )


class Prototype:
    def __init__(
        self,
        definition: OpDefinition,
        attributes: Mapping[str, Attribute],
        operand_types: Sequence[Type],
        result_types: Sequence[Type],
        spelling: Generic | Custom | Opaque | None = None,
        source: Source | None = None,
    ) -> None:
        self.definition = definition
        self.attributes = attributes
        self.operand_types = tuple(operand_types)
        self.result_types = tuple(result_types)
        self.spelling = spelling
        """None for an op that was built rather than read."""
        self.source = source

    def replace(self, **changes: Any) -> Prototype:
        fields = "definition attributes operand_types result_types spelling source".split()
        return Prototype(**{field: getattr(self, field) for field in fields} | changes)

    @cached_property
    def groups(self) -> Mapping[str, range]:
        """For each name in the signature, its positions among the operands or the results."""
        signature = self.definition.signature
        if signature is None or isinstance(self.spelling, Opaque):
            return {}
        return self._grouping(signature).ranges

    def _grouping(self, signature: Signature) -> _Grouping:
        segments = self.attributes.get(SEGMENTS) if signature.has_segments else None
        sizes = segments.values if isinstance(segments, IntegerArrayAttr) else None
        return _grouping(signature, len(self.operand_types), len(self.result_types), sizes)

    def types(self, group: str) -> tuple[Type, ...]:
        signature, span = self.definition.signature, self.groups[group]
        assert signature
        return (self.result_types if group in signature.result_names else self.operand_types)[span.start : span.stop]

    def type(self, group: str, kind: type[T]) -> T:
        """The type of a single value, which the signature has shown to be of this kind."""
        (found,) = self.types(group)
        assert isinstance(found, kind)
        return found

    def attribute(self, name: str, kind: builtins.type[A]) -> A:
        """A required attribute."""
        found = self.attributes[name]
        assert isinstance(found, kind)
        return found

    @cached_property
    def fault(self) -> str | None:
        """What is wrong with the operand and result types or the attributes."""
        definition = self.definition
        if definition.signature is None or isinstance(self.spelling, Opaque):
            return None
        for name, kind in definition.required.items():
            if name not in self.attributes:
                return f"requires attribute '{name}'"
            if not isinstance(self.attributes[name], kind):
                return f"attribute '{name}' failed to satisfy constraint: {kind.__name__}"
        grouping = self._grouping(definition.signature)
        return grouping.fault or self._type_fault(grouping) or (definition.check and definition.check(self))

    def _type_fault(self, grouping: _Grouping) -> str | None:
        types = self.operand_types + self.result_types
        known = {name: types[span] for name, span in grouping.depended_on}
        for (label, rules), type in zip(grouping.values, types, strict=True):
            if type is UNKNOWN:
                return f"{label} has an unknown type"
            for group in rules:
                if expected := group.expectation(type, known):
                    return f"{label} must be {expected}, but got '{type}'"
        return None


class _Grouping:
    """How so many operands and results fall into the groups of a signature."""

    def __init__(self, signature: Signature, operands: int, results: int, segments: Sequence[int] | None) -> None:
        sizes = group_sizes(signature.operands, operands) if segments is None else segments
        result_sizes = group_sizes(signature.results, results)
        self.ranges = _ranges(signature.operands, sizes) | _ranges(signature.results, result_sizes)
        sides = ("operand", signature.operands, operands, 0), ("result", signature.results, results, operands)
        self.fault = _segments_fault(signature, segments)
        for noun, groups, count, _ in sides:
            self.fault = self.fault or self._count_fault(noun, groups, count)
        self.values: list[tuple[str, list[Group]]] = []
        """For each operand and result, what messages call it, and the groups whose rules its type must follow."""
        self.depended_on: list[tuple[str, slice]] = []
        """The groups that a rule names, each with its place in `values`."""
        named = {group.depends_on for group in signature.groups.values()}
        for noun, groups, _, first in () if self.fault else sides:
            for group in groups:
                span = self.ranges[group.name]
                models = [signature.groups[group.depends_on], group] if group.rule == "same" else [group]
                rules = [model for model in models if model.rule != "any"]
                self.values += [(f"{noun} #{number}", rules) for number in span]
                if group.name in named:
                    self.depended_on.append((group.name, slice(first + span.start, first + span.stop)))

    def _count_fault(self, noun: str, groups: Sequence[Group], count: int) -> str | None:
        sizes = [len(self.ranges[group.name]) for group in groups]
        if sum(sizes) != count:
            return f"expected {sum(sizes)} {noun}s, but found {count}"
        for group, size in zip(groups, sizes, strict=True):
            if size != 1 and group.arity != "*" and (size or not group.arity):
                return f"{noun} group '{group.name}' requires one element, but found {size}"
        return None


_grouping = lru_cache(1024)(_Grouping)


def _segments_fault(signature: Signature, segments: Sequence[int] | None) -> str | None:
    if not signature.has_segments:
        return None
    if segments is None or len(segments) != len(signature.operands):
        return f"requires attribute '{SEGMENTS}' with {len(signature.operands)} elements"
    return f"'{SEGMENTS}' attribute cannot have negative elements" if min(segments) < 0 else None


def _ranges(groups: Sequence[Group], sizes: Sequence[int]) -> dict[str, range]:
    return {g.name: range(end - n, end) for g, n, end in zip(groups, sizes, accumulate(sizes), strict=False)}
