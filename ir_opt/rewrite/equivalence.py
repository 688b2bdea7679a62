"""Compares IR by structure. Names, locations, aliases, resource keys and the form an op is written in do not count."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from ir_opt.ir.blocks import Block
from ir_opt.ir.builder import instantiate
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import ImpliedAttributes
from ir_opt.ir.locations import Location, LocationAttr
from ir_opt.ir.module import Module, as_operation
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Generic, Hole, Opaque, Prototype
from ir_opt.ir.resources import BUILTIN, Blob, Resource, without_keys
from ir_opt.ir.source import Source
from ir_opt.ir.term import Term
from ir_opt.ir.values import Value
from ir_opt.syntax.parser import parse
from ir_opt.syntax.printer import PrintOptions, printed

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|%[\w$.-]++|[\w$.]++|\S')


def structurally_equal(a: Module | Operation, b: Module | Operation) -> bool:
    """Whether they differ only in the names of values and blocks, in locations and in spelling.

    What two ops use from outside must be the same or, if it is of different functions, correspond one to one.
    """
    outside = Comparison().outside_pairs(as_operation(a), as_operation(b))
    if outside is None or not len(set(outside)) == len(dict(outside)) == len({y for _, y in outside}):
        return False
    if isinstance(a, Module) and isinstance(b, Module) and _other_resources(a) != _other_resources(b):
        return False
    return all(x is y or _scope(x) is not _scope(y) for x, y in outside)


class Comparison:
    """Remembers which prototypes are alike, so each pair of them is looked at once."""

    def __init__(self) -> None:
        self._alike: dict[tuple[Prototype, Prototype], bool] = {}

    def outside_pairs(self, a: Operation, b: Operation) -> list[tuple[Value | Block, Value | Block]] | None:
        """The values and blocks from outside that must correspond for the ops to be equal; None if they differ."""
        inside: dict[Value | Block, Value | Block] = {}
        used: list[tuple[Value | Block, Value | Block]] = []
        pending = [(a, b)]
        while pending:
            x, y = pending.pop()
            if not self._are_alike(x, y):
                return None
            inside.update(zip(x.results, y.results, strict=True))
            used += zip((*x.operands, *x.successors), (*y.operands, *y.successors), strict=True)
            for x_region, y_region in zip(x.regions, y.regions, strict=False):
                if len(x_region.blocks) != len(y_region.blocks):
                    return None
                for x_block, y_block in zip(x_region.blocks, y_region.blocks, strict=True):
                    x_ops, y_ops = x_block.operations, y_block.operations
                    if len(x_ops) != len(y_ops) or _types(x_block.arguments) != _types(y_block.arguments):
                        return None
                    inside.update(zip((x_block, *x_block.arguments), (y_block, *y_block.arguments), strict=True))
                    pending += zip(x_ops, y_ops, strict=True)
        counterparts = set(inside.values())
        if any(inside.get(x) is not y for x, y in used if x in inside or y in counterparts):
            return None
        return [(x, y) for x, y in used if x not in inside]

    def _are_alike(self, x: Operation, y: Operation) -> bool:
        """In all but which values they use and what their own regions hold."""
        key = x.prototype, y.prototype
        if key not in self._alike:
            self._alike[key] = x.prototype is y.prototype or _essence(x.prototype) == _essence(y.prototype)
        if not self._alike[key] or len(x.successors) != len(y.successors) or _types(x.results) != _types(y.results):
            return False
        if len(x.regions) == len(y.regions):
            return True
        return self._implies_regions(*((y, x) if x.regions else (x, y)))

    def _implies_regions(self, short: Operation, full: Operation) -> bool:
        """A format may leave out a region that the generic form has, as `linalg.matmul` does."""
        if short.regions or short.successors or short.prototype.fault or isinstance(short.prototype.spelling, Generic):
            return False
        scratch, spelled = spell_out(short)
        outside = self.outside_pairs(spelled, full) if spelled.regions else None
        scratch.operation.erase()
        return outside is not None


def spell_out(op: Operation) -> tuple[Module, Operation]:
    """A scratch module, and in it a copy of the op that has the regions its format leaves out.

    Only the generic printer knows those regions, so this reads back what it prints.
    """
    holder = Operation.create("scratch.holder", regions=1, ip=False)
    block = holder.regions[0].blocks.append(*op.prototype.operand_types)
    block.append(instantiate(op.prototype, block.arguments))
    module = parse(Source("<generic form>", printed(holder, PrintOptions(generic=True))))
    holder.erase()
    return module, module.body.operations[0].regions[0].blocks[0].operations[0]


def _essence(prototype: Prototype) -> tuple[object, ...]:
    spelling = prototype.spelling
    if isinstance(spelling, Opaque):
        return prototype.definition.name, _opaque_content(spelling)
    foreign = spelling.foreign_properties if isinstance(spelling, Generic) else None
    types = _contents(prototype.operand_types), _contents(prototype.result_types)
    return prototype.definition.name, types, _without_defaults(prototype), foreign and _content(foreign)


def _without_defaults(prototype: Prototype) -> Mapping[str, object]:
    definition = prototype.definition
    implied = definition.get(ImpliedAttributes)
    return {
        name: _content(value)
        for name, value in prototype.attributes.items()
        if value != definition.properties.get(name)
        and not (implied and implied.is_implied(definition.name, name, value))
    }


def _content(term: Term) -> object:
    """A key is only a name, so it is the blob that counts."""
    return (without_keys(term), list(term.resources())) if term.names_resource else term


def _contents(terms: Iterable[Term]) -> list[object]:
    return [_content(term) for term in terms]


def _other_resources(module: Module) -> dict[tuple[str, ...], Blob]:
    """Those that no `dense_resource` can name, and so have not been compared along with an op."""
    return {path: blob for path, blob in module.resources.entries.items() if path[:-1] != BUILTIN}


def _opaque_content(spelling: Opaque) -> object:
    pieces: list[str] = []
    resources: list[Resource] = []
    for part in spelling.parts:
        if isinstance(part, Hole):
            pieces.append(f" {part.kind}#{part.number}#{part.region} ")
        elif isinstance(part, str):
            pieces.append(part)
        elif not isinstance(part, Location | LocationAttr):
            pieces.append(without_keys(part))
            resources += part.resources()
    # The only names left in the text are those of a declared function's parameters.
    return ["%" if token[0] == "%" else token for token in _TOKEN.findall("".join(pieces))], resources


def _types(values: Sequence[Value]) -> list[object]:
    return [_content(value.type) for value in values]


def _scope(part: Value | Block) -> Operation:
    """The function, or else the outermost op, that it belongs to."""
    owner = part.owner
    op = owner if isinstance(owner, Operation) else owner.owner
    return next(outer for outer in op.ancestors() if outer.block is None or outer.has_trait(Trait.ISOLATED))
