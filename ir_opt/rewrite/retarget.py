"""Points the users of a buffer at another of the same shape. Their views get the layouts that follow from that."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ir_opt.ir import revision
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces.scalars import Subscripts
from ir_opt.ir.interfaces.structure import Retypes, Structured
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value


def can_retarget(value: Value, type: MemRefType, spared: Sequence[Operation] = ()) -> bool:
    """Whether all that uses a buffer could use one of the same shape and another layout."""
    return all(new is not None for _, new in _new_types(value, type, spared))


def retarget(value: Value, replacement: Value) -> None:
    assert isinstance(replacement.type, MemRefType)
    changes = list(_new_types(value, replacement.type, ())) if value.type != replacement.type else []
    value.replace_all_uses_with(replacement)
    for view, type in changes:
        assert type
        _retype(view, type)


def _new_types(
    value: Value, type: MemRefType, spared: Sequence[Operation]
) -> Iterator[tuple[Value, MemRefType | None]]:
    """Of the views that change with it. None stands for a user that cannot follow."""
    pending = [(value, type)]
    for old, new in pending:
        for user in (user for user in old.users if user not in spared):
            if not _is_unused_view(user, spared) and not _takes_any_layout(user):
                retypes = None if user.is_opaque else user.interface(Retypes)
                found = retypes.result_type(user, new) if retypes and user.operands[0] is old else None
                if found:
                    pending.append((user.results[0], found))
                yield (user.results[0] if found else old), found


def _is_unused_view(op: Operation, spared: Sequence[Operation]) -> bool:
    """It serves only ops that are about to go, and so will go too."""
    effects = effects_of(op) if spared else None
    return bool(effects and effects.is_pure_view and all(user in spared for r in op.results for user in r.users))


def _takes_any_layout(op: Operation) -> bool:
    if op.is_opaque or "alignment" in op.attributes:
        return False
    structured, subscripts = op.interface(Structured), op.interface(Subscripts)
    described = (structured and structured.structure(op)) or (subscripts and subscripts.element(op))
    return bool(described and described.takes_any_layout)


def _retype(view: Value, type: MemRefType) -> None:
    op = view.defining_op
    assert op
    view.type = type
    op.prototype = op.prototype.replace(result_types=[result.type for result in op.results])
    for user in view.users:
        stated = zip(user.operands, user.prototype.operand_types, strict=True)
        user.prototype = user.prototype.replace(operand_types=[type if v is view else old for v, old in stated])
    revision.advance()
