"""The immutable part of an op, shared by all ops that are written alike.

Parsing, checking and printing do their work once for each prototype, not once for each op.
"""

from __future__ import annotations

import builtins
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

from ir_opt.ir.attributes import Attribute, IntegerArrayAttr
from ir_opt.ir.definitions import OpDefinition
from ir_opt.ir.lazy import cached_property
from ir_opt.ir.signature import Group, group_sizes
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
    def groups(self) -> dict[str, range]:
        """For each name in the signature, its positions among the operands or the results."""
        signature = self.definition.signature
        if signature is None or isinstance(self.spelling, Opaque):
            return {}
        sizes: Sequence[int] = group_sizes(signature.operands, len(self.operand_types))
        if signature.has_segments and isinstance(segments := self.attributes.get(SEGMENTS), IntegerArrayAttr):
            sizes = segments.values
        result_sizes = group_sizes(signature.results, len(self.result_types))
        return _ranges(signature.operands, sizes) | _ranges(signature.results, result_sizes)

    def types(self, group: str) -> tuple[Type, ...]:
        signature, span = self.definition.signature, self.groups[group]
        assert signature
        is_result = signature.groups[group] in signature.results
        return (self.result_types if is_result else self.operand_types)[span.start : span.stop]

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
        if not self.groups and (definition.signature is None or isinstance(self.spelling, Opaque)):
            return None
        for name, kind in definition.required.items():
            if name not in self.attributes:
                return f"requires attribute '{name}'"
            if not isinstance(self.attributes[name], kind):
                return f"attribute '{name}' failed to satisfy constraint: {kind.__name__}"
        return self._count_fault() or self._type_fault() or (definition.check and definition.check(self))

    def _count_fault(self) -> str | None:
        signature = self.definition.signature
        assert signature
        if signature.has_segments:
            segments = self.attributes.get(SEGMENTS)
            if not isinstance(segments, IntegerArrayAttr) or len(segments.values) != len(signature.operands):
                return f"requires attribute '{SEGMENTS}' with {len(signature.operands)} elements"
            if min(segments.values) < 0:
                return f"'{SEGMENTS}' attribute cannot have negative elements"
        sides = (
            ("operand", signature.operands, self.operand_types),
            ("result", signature.results, self.result_types),
        )
        for noun, groups, found in sides:
            sizes = [len(self.groups[group.name]) for group in groups]
            if sum(sizes) != len(found):
                return f"expected {sum(sizes)} {noun}s, but found {len(found)}"
            for group, size in zip(groups, sizes, strict=True):
                if size != 1 and group.arity != "*" and (size or not group.arity):
                    return f"{noun} group '{group.name}' requires one element, but found {size}"
        return None

    def _type_fault(self) -> str | None:
        signature = self.definition.signature
        assert signature
        known = {name: self.types(name) for name in signature.groups}
        for noun, groups in ("operand", signature.operands), ("result", signature.results):
            for group in groups:
                for number, type in zip(self.groups[group.name], known[group.name], strict=True):
                    if type is UNKNOWN:
                        return f"{noun} #{number} has an unknown type"
                    model = signature.groups[group.depends_on] if group.rule == "same" else group
                    if expected := model.expectation(type, known) or group.expectation(type, known):
                        return f"{noun} #{number} must be {expected}, but got '{type}'"
        return None


def _ranges(groups: Sequence[Group], sizes: Sequence[int]) -> dict[str, range]:
    return {g.name: range(end - n, end) for g, n, end in zip(groups, sizes, accumulate(sizes), strict=False)}
