"""The named operands and results of an op, and the rules for their types.

A signature reads `"source: memref, indices*: index -> result: element(source)"`. `*` marks a list
and `?` an optional value. After the colon comes a kind from `_KINDS`, a type, or a rule from
`_DERIVED` that computes the type from another group's.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ir_opt.ir import types
from ir_opt.ir.types import FloatType, IndexType, IntegerType, MemRefType, ShapedType, TensorType, Type, element_of


def _scalar(type: Type) -> Type:
    return type if isinstance(type, MemRefType) else element_of(type)


def _is_integer(type: Type) -> bool:
    return isinstance(type, IndexType) or (isinstance(type, IntegerType) and not type.signedness)


def _booleans_like(type: Type) -> Type:
    if isinstance(type, types.VectorType):
        return types.VectorType(type.sizes, types.I1, type.scalable)
    return TensorType(type.shape, types.I1, type.encoding) if isinstance(type, TensorType) else types.I1


def _tensor_like(type: Type) -> Type:
    return TensorType(type.shape, type.element_type) if isinstance(type, ShapedType) else type


_KINDS: dict[str, tuple[str, Callable[[Type], bool]]] = {
    "any": ("any type", lambda type: True),
    "memref": ("memref of any type values", lambda type: isinstance(type, MemRefType)),
    "ranked": ("a ranked memref", lambda type: isinstance(type, MemRefType) and type.rank is not None),
    "integer": ("signless-integer-like", lambda type: _is_integer(_scalar(type))),
    "float": ("floating-point-like", lambda type: isinstance(_scalar(type), FloatType)),
}
_DERIVED: dict[str, Callable[[Type], Type]] = {
    "same": lambda type: type,
    "element": element_of,
    "bool": _booleans_like,
    "tensor": _tensor_like,
}
_NAMED_TYPES = {"index": types.INDEX, "i1": types.I1}
_GROUP = re.compile(r"(\w+)([*?]?)(?:: ([\w!.]+)(?:\((\w+)\))?)?")


class Group(NamedTuple):
    name: str
    arity: str
    rule: str
    depends_on: str

    def implied_type(self, known: Mapping[str, Sequence[Type]]) -> Type | None:
        """The type that the rule fixes, given the types of the other groups."""
        if self.depends_on:
            other = known.get(self.depends_on)
            return _DERIVED[self.rule](other[0]) if other else None
        return Type(self.rule) if self.rule[0] == "!" else _NAMED_TYPES.get(self.rule)

    def expectation(self, type: Type, known: Mapping[str, Sequence[Type]]) -> str | None:
        """What `type` should have been, if it breaks the rule."""
        if self.rule in _KINDS:
            description, fits = _KINDS[self.rule]
            return None if fits(type) else description
        # A tensor may have an encoding, or be a dialect's own, so that rule is only a default.
        implied = None if self.rule == "tensor" else self.implied_type(known)
        return None if implied is None or types.may_be_equal(type, implied) else f"'{implied}'"


class Signature:
    def __init__(self, text: str) -> None:
        operands, _, results = text.partition("->")
        self.operands, self.results = (
            tuple(Group(name, arity, rule or "any", other) for name, arity, rule, other in _GROUP.findall(side))
            for side in (operands, results)
        )
        self.groups = {group.name: group for group in self.operands + self.results}
        self.result_names = {group.name for group in self.results}
        self.has_segments = sum(bool(group.arity) for group in self.operands) > 1
        """Whether it takes the `operandSegmentSizes` attribute to tell the groups apart."""


def group_sizes(groups: Sequence[Group], total: int) -> list[int]:
    """Shares `total` values out: one to each plain group, and the rest to the first list."""
    spare = max(0, total - sum(not group.arity for group in groups))
    first_list = next((group for group in groups if group.arity), None)
    return [spare if group is first_list else int(not group.arity) for group in groups]
