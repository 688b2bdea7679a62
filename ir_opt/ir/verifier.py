"""Checks that IR is well formed. The common errors are worded as mlir-opt words them."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from ir_opt.ir import revision
from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.definitions import OpDefinition, Trait, external_function, is_declared
from ir_opt.ir.diagnostics import MLIRError, note
from ir_opt.ir.dominance import DominatorTree
from ir_opt.ir.guards import expect_live
from ir_opt.ir.interfaces import Branch, Call, RegionFlow, select
from ir_opt.ir.limits import MAX_DEPTH, TOO_DEEP, room_to_recurse
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Prototype
from ir_opt.ir.symbols import SymbolTables
from ir_opt.ir.types import may_be_equal
from ir_opt.ir.values import Value

_type_of = attrgetter("type")


class SymbolUse(NamedTuple):
    """The interface of an op that refers to a symbol."""

    verify: Callable[[Operation, Callable[[tuple[str, ...]], Operation | None]], None]
    """Takes the op and a function that resolves a symbol's path."""


class Declaration(NamedTuple):
    """The interface of an op or external function that a user's file describes."""

    verify: Callable[[Operation], None]
    """Raises if the description does not fit this op or call."""


_shared_tables = revision.until_changed(lambda _: SymbolTables())
"""For callers that verify the ops of a module one by one, as `str` does."""


def verify(op: Operation) -> None:
    """Raises `MLIRError` at the first fault. Values from outside `op` are taken to be in scope."""
    with room_to_recurse():
        _Verifier(op).run()


class _Scoping:
    """How the regions of one kind of op see values and symbols."""

    def __init__(self, op: Operation) -> None:
        self.is_isolated = op.has_trait(Trait.ISOLATED)
        self.is_symbol_table = op.has_trait(Trait.SYMBOL_TABLE)
        self.may_be_graph = self.is_symbol_table or (_is_unknown(op) and not op.implements(RegionFlow))
        """Then the order of the ops in a single block does not matter."""


class _Verifier:
    def __init__(self, root: Operation) -> None:
        self.root = root
        self.in_scope: set[Value] = set()
        self.depth = 0
        self.symbol_users: list[tuple[Operation, SymbolUse]] = []
        self.plain: set[Prototype] = set()
        """Of sound ops that need no check but dominance."""
        self.plain_kinds: set[OpDefinition] = set()
        """An op of one of these is plain if its prototype has no fault."""
        self.sound: set[Hashable] = set()
        """The outlines of other ops that have passed their own checks."""
        self.scoping: dict[OpDefinition, _Scoping] = {}
        self.terminators: set[OpDefinition] = set()

    def run(self) -> None:
        self.operation(self.root)
        tables = _shared_tables(None) if self.root.block else SymbolTables()
        is_in_table: dict[Block | None, bool] = {}
        for op, use in self.symbol_users:
            if op.block not in is_in_table:
                is_in_table[op.block] = any(scope.has_trait(Trait.SYMBOL_TABLE) for scope in op.ancestors())
            if is_in_table[op.block]:
                use.verify(op, partial(tables.resolve, op))

    def operation(self, op: Operation) -> None:
        """Checks as little as the ops that have passed before allow."""
        prototype = op.prototype
        if prototype.definition in self.plain_kinds and not (op.regions or op.successors or op.is_opaque):
            if prototype.fault:
                raise op.error(prototype.fault)
            self.plain.add(prototype)
        elif (outline := _outline(op)) not in self.sound:
            self.new_operation(op, outline)
        elif op.regions:
            self.regions(op)

    def new_operation(self, op: Operation, outline: Hashable) -> None:
        prototype = op.prototype
        definition = prototype.definition
        if prototype.fault:
            raise op.error(prototype.fault)
        _check_declarations(op)
        is_terminator = op.has_trait(Trait.TERMINATOR)
        if is_terminator:
            self.terminators.add(definition)
        if op.next and (is_terminator or op.successors):
            raise op.error("must be the last operation in the parent block")
        if op.successors:
            _check_successors(op)
        is_understood = definition.signature is not None and not op.is_opaque
        if is_understood:
            _check_structure(op)
        if is_understood and definition.verify:
            definition.verify(op)
        elif is_understood and (use := op.interface(SymbolUse)):
            self.symbol_users.append((op, use))
            outline = None
        elif not (is_terminator or definition.parents or definition.region_count):
            self.plain.add(prototype)
            if is_understood and not (op.regions or op.successors or op.implements(Declaration) or op.implements(Call)):
                self.plain_kinds.add(definition)
        if op.regions:
            self.regions(op)
            if is_understood:
                _check_terminators(op)
                _check_region_flow(op)
        if outline:
            self.sound.add(outline)

    def regions(self, op: Operation) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            _check_flat(op)
        outside, definition = self.in_scope, op.prototype.definition
        scoping = self.scoping.get(definition) or self.scoping.setdefault(definition, _Scoping(op))
        if scoping.is_isolated:
            self.in_scope = set()
        if scoping.is_symbol_table:
            _check_unique_symbols(op)
        for region in op.regions:
            if len(region.blocks) > 1:
                self.graph_of_blocks(region)
            elif region.blocks:
                block = region.blocks[0]
                if scoping.may_be_graph:
                    self.in_scope.update(result for inner in block for result in inner.results)
                self.in_scope.difference_update(self.block(block))
        self.in_scope = outside
        self.depth -= 1

    def graph_of_blocks(self, region: Region) -> None:
        """Goes down the dominator tree, so that just the dominating values are in scope."""
        tree = DominatorTree(region)
        pending: list[Block | list[Value]] = [region.blocks[0]]
        while pending:
            step = pending.pop()
            if isinstance(step, Block):
                pending += [self.block(step), *reversed(tree.children[step])]
            else:
                self.in_scope.difference_update(step)
        if unreachable := [block for block in region.blocks if not tree.reaches(block)]:
            values = [argument for block in region.blocks for argument in block.arguments]
            values += [result for block in region.blocks for op in block for result in op.results]
            self.in_scope.update(values)
            for block in unreachable:
                self.block(block)
            self.in_scope.difference_update(values)

    def block(self, block: Block) -> list[Value]:
        """Returns the values that the block defines, and leaves them in scope."""
        defined = list(block.arguments)
        in_scope, plain = self.in_scope, self.plain
        in_scope.update(defined)
        op = block.first
        while op is not None:
            if not in_scope.issuperset(op.operands):
                self.check_dominance(op)
            if op.prototype not in plain or op.regions or op.successors:
                self.operation(op)
            if results := op.results:
                in_scope.update(results)
                defined += results
            op = op.next
        if block.last is None or block.last.prototype.definition not in self.terminators:
            _check_terminated(block)
        return defined

    def check_dominance(self, op: Operation) -> None:
        for number, value in enumerate(op.operands):
            if value in self.in_scope:
                continue
            block, definer = value.block, value.defining_op
            crossed = []
            for ancestor in op.ancestors():
                if block and ancestor.block and ancestor.block.region is block.region:
                    break
                crossed.append(ancestor.parent)
            if any(parent and parent.has_trait(Trait.ISOLATED) for parent in crossed) and None not in crossed:
                raise op.error("using value defined outside the region")
            if self.root.block and self.root in crossed and None not in crossed:
                continue
            notes = [note("operand defined here", definer.position)] if definer and definer.position else []
            raise MLIRError(f"operand #{number} does not dominate this use", op.position, *notes)


def _outline(op: Operation) -> Hashable:
    """All that an op's own checks look at, for the usual ops. Of those alike, only the first is checked."""
    if op.successors or op.block is None or len(op.regions) > 1:
        return None
    place = op.prototype, op.block.region.owner.prototype, op.next is None
    if not op.regions:
        return place
    blocks = op.regions[0].blocks
    last = blocks[0].last if len(blocks) == 1 else None
    return last and (place, last.prototype, *map(id, map(_type_of, blocks[0].arguments)))


def _children(op: Operation) -> list[Operation]:
    return [child for region in op.regions for block in region.blocks for child in block]


def _is_unknown(op: Operation) -> bool:
    return op.prototype.definition.signature is None and not op.has_trait(Trait.FUNCTION)


def _check_flat(deepest: Operation) -> None:
    """A region that an op's format leaves out counts too, since its generic form has it."""
    for op in _children(deepest):
        if op.regions or (op.prototype.definition.region_count != 0 and not op.is_opaque):
            raise MLIRError(TOO_DEEP, op.position)


def _check_declarations(op: Operation) -> None:
    if declaration := op.interface(Declaration):
        declaration.verify(op)
    callee = Call.callee(op) if op.interface(Call) else ()
    if callee and (function := external_function(callee[-1])) and (declaration := function.get(Declaration)):
        declaration.verify(op)


def _check_structure(op: Operation) -> None:
    definition = op.prototype.definition
    counts = (
        ("regions", definition.region_count, len(op.regions)),
        ("successors", definition.successor_count, len(op.successors)),
    )
    for noun, expected, found in counts:
        if expected is not None and expected != found:
            raise op.error(f"requires {expected} {noun}, but found {found}")
    if definition.parents and (parent := op.parent) and parent.name not in definition.parents and not parent.is_opaque:
        choice = "" if len(definition.parents) == 1 else "to be one of "
        raise op.error(f"expects parent op {choice}'{', '.join(definition.parents)}'")
    if definition.terminator:
        for number, region in enumerate(op.regions):
            if len(region.blocks) > 1:
                raise op.error(f"expects region #{number} to have 0 or 1 blocks")


def _check_terminators(op: Operation) -> None:
    if terminator := op.prototype.definition.terminator:
        for last in (block.last for region in op.regions for block in region.blocks):
            if last and last.name != terminator:
                raise op.error(f"expects regions to end with '{terminator}', found '{last.name}'")


def _may_be_terminator(op: Operation) -> bool:
    """Our own tables say which ops are; a user's declaration need not."""
    if op.has_trait(Trait.TERMINATOR) or op.successors:
        return True
    return not is_declared(op.name) or op.interface(Declaration) is not None


def _check_terminated(block: Block) -> None:
    last, owner = block.last, block.owner
    if last and _may_be_terminator(last):
        return
    if len(block.region.blocks) == 1 and (owner.has_trait(Trait.SYMBOL_TABLE) or owner.is_opaque or _is_unknown(owner)):
        return
    if last is None:
        raise MLIRError("empty block: expect at least a terminator", owner.position)
    raise MLIRError(f"block with no terminator, has '{last.name}'", last.position)


def _check_successors(op: Operation) -> None:
    for successor in op.successors:
        expect_live(successor, Block)
        if op.block and successor.region is not op.block.region:
            raise op.error("branching to block of a different region")
        if successor is successor.region.blocks[0]:
            raise MLIRError("entry block of region may not have predecessors", successor.owner.position)
    branch = op.interface(Branch)
    for number, (selector, block) in enumerate(zip(branch.arguments if branch else (), op.successors, strict=False)):
        passed = select(selector, op)
        if len(passed) != len(block.arguments):
            counts = f"{len(passed)} operands for successor #{number}, but target block has {len(block.arguments)}"
            raise MLIRError(f"branch has {counts}", op.position)
        for place, (value, argument) in enumerate(zip(passed, block.arguments, strict=True)):
            if not may_be_equal(value.type, argument.type):
                raise MLIRError(f"type mismatch for bb argument #{place} of successor #{number}", op.position)


def _check_region_flow(op: Operation) -> None:
    flow = op.interface(RegionFlow)
    for sender, values, receivers in flow.edges(op) if flow and flow.edges else ():
        if [value.type for value in values] == [receiver.type for receiver in receivers]:
            continue
        if not sender.prototype.groups:  # Which operands it passes on is only a guess.
            continue
        entered = receivers[0].owner if receivers else op
        target = f"Region #{op.regions.index(entered.region)}" if isinstance(entered, Block) else "parent"
        edge = f"along control flow edge from {'parent' if sender is op else f'Operation {sender.name}'} to {target}"
        notes = [] if sender is op else [note("region branch point", sender.position)]
        if len(values) != len(receivers):
            counts = f"has {len(values)} operands, but region successor needs {len(receivers)} inputs"
            raise op.error(f"{edge}: region branch point {counts}", *notes)
        for number, (value, receiver) in enumerate(zip(values, receivers, strict=True)):
            if not may_be_equal(value.type, receiver.type):
                sent = f"successor operand type #{number} '{value.type}'"
                raise op.error(f"{edge}: {sent} should match successor input type #{number} '{receiver.type}'", *notes)


def _check_unique_symbols(table: Operation) -> None:
    seen: dict[str, Operation] = {}
    for op in _children(table):
        name = None if op.is_opaque and not op.has_trait(Trait.FUNCTION) else op.symbol_name
        if name is not None and seen.setdefault(name, op) is not op:
            earlier = note("see existing symbol definition here", seen[name].position)
            raise MLIRError(f"redefinition of symbol named '{name}'", op.position, earlier)
