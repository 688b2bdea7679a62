"""Finding the op that a `@symbol` names."""

from __future__ import annotations

from collections.abc import Sequence

from ir_opt.ir.attributes import StringAttr
from ir_opt.ir.definitions import Trait
from ir_opt.ir.operation import Operation


def may_be_symbol_table(op: Operation) -> bool:
    """An op that we know nothing about might be one."""
    definition = op.prototype.definition
    is_unknown = not (definition.signature or definition.traits or definition.interfaces)
    return op.has_trait(Trait.SYMBOL_TABLE) or (is_unknown and len(op.regions) == 1)


class SymbolTables:
    """Indexes each table on first use, so it must not outlive a change to the symbols."""

    def __init__(self) -> None:
        self._tables: dict[Operation, dict[str, Operation]] = {}

    def resolve(self, user: Operation, path: Sequence[str]) -> Operation | None:
        for scope in user.ancestors():
            if scope is user or not may_be_symbol_table(scope):
                continue
            found: Operation | None = scope
            for name in path:
                found = found and self._table(found).get(name)
            if found or scope.has_trait(Trait.SYMBOL_TABLE):
                return found
        return None

    def _table(self, scope: Operation) -> dict[str, Operation]:
        if scope not in self._tables:
            table = self._tables[scope] = {}
            ops = [op for region in scope.regions for block in region.blocks for op in block]
            # An opaque op may only be mentioning its symbol, so any surer definition wins.
            is_known_table = scope.has_trait(Trait.SYMBOL_TABLE)
            for op in sorted(ops, key=_sureness):
                if (name := op.symbol_name) is not None and (is_known_table or _sureness(op)):
                    table[name] = op
        return self._tables[scope]


def _sureness(op: Operation) -> int:
    """That it defines its symbol: 3 if we read it, 2 for a function, 1 if it looks like one, and else 0."""
    if not op.is_opaque:
        return 3
    return 2 if op.has_trait(Trait.FUNCTION) else int(bool(op.regions) and not op.operands)


def is_private(symbol: Operation) -> bool:
    return symbol.attributes.get("sym_visibility") == StringAttr("private")
