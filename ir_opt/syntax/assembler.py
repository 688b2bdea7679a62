"""Stamps shapes out as ops and blocks, and connects each name to its value."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ir_opt.ir.blocks import ORDER_STRIDE, Block, Region
from ir_opt.ir.builder import add_regions, build, inherit_origin
from ir_opt.ir.definitions import Trait
from ir_opt.ir.diagnostics import Diagnostic, MLIRError, note
from ir_opt.ir.dominance import DominatorTree
from ir_opt.ir.locations import Location
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Custom, Hole
from ir_opt.ir.source import Position, Source
from ir_opt.ir.types import UNKNOWN, Type, may_be_equal
from ir_opt.ir.values import Value, Values
from ir_opt.syntax.lexical import previous_token_end
from ir_opt.syntax.scanner import Statement
from ir_opt.syntax.shapes import Argument, Label, Names, OpaqueShape, Opening, OpShape

_SPARE_RESULTS = 1 << 17


class _Pending:
    """An op whose regions are being read. It is built at its end, where all its operands are known."""

    __slots__ = ("arguments", "echoes", "names", "offset", "regions", "relabeled")

    def __init__(self, offset: int) -> None:
        self.offset = offset
        self.names: list[str] = []
        self.regions: list[Region] = []
        self.arguments: dict[int, Hole | str] = {}
        """The holes of an opaque op that have turned out to be region arguments."""
        self.echoes: list[int] = []
        self.relabeled: frozenset[Hole] = frozenset()


class _Scope:
    """A region that is being read."""

    __slots__ = (
        "block",
        "blocks",
        "defined",
        "forward",
        "guesses",
        "hidden",
        "op",
        "opening",
        "outer",
        "region",
    )

    def __init__(self, outer: _Scope | None, op: _Pending, opening: Opening) -> None:
        self.outer = outer
        self.op = op
        self.opening = opening
        self.region = Region()
        self.block: Block | None = None
        self.defined: list[str] = []
        self.hidden: dict[str, Value] = {}
        """Outer values whose names are reused in here."""
        self.forward: dict[str, tuple[Value, int]] = {}
        """For each value that is used but not yet defined, a stand-in and the first user's offset."""
        self.blocks: dict[str, tuple[Block, int | None]] = {}
        """With the offset of a user for as long as the block is not defined."""
        self.guesses: list[tuple[str, Block, int]] = []
        """The names that an opaque op in one of the blocks was taken to declare."""


class Assembler:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.spare_results = _SPARE_RESULTS // source.chunk_count + len(source.text)
        """`%a:65536` is short, so their sum needs a limit."""
        self.values: dict[str, Value] = {}
        self.resolved: dict[Value, Value] = {}
        """What each stand-in for a value that was used above its definition has turned out to be."""
        self.scope = _Scope(None, _Pending(0), Opening(None, is_isolated=True))

    # The actions of `module.lark`

    def add_statements(self, statements: list[Statement]) -> None:
        for shape, names, offset, locations in statements:
            if type(shape) is OpShape:
                self._stamp(shape, names, offset, locations)
            elif isinstance(shape, Label):
                self._start_block(_located(shape.arguments, locations), names, offset)
            elif isinstance(shape, OpaqueShape):
                self._stamp(shape.reading(self._parameters(shape, names)), names, offset, locations)

    def open_operation(self, head: Statement) -> None:
        self._open_region(_Pending(head[2]), head)

    def next_region(self, middle: Statement) -> None:
        self._open_region(self._close_region(), middle)

    def close_operation(self, tail: Statement) -> None:
        shape, names, _, locations = tail
        pending = self._close_region()
        if isinstance(shape, OpaqueShape):
            shape = shape.reading(pending.arguments, tuple(pending.echoes), pending.relabeled)
        assert isinstance(shape, OpShape)
        op = self._stamp(shape, [*pending.names, *names], pending.offset, locations)
        if shape.leads_with_last_region:
            pending.regions.insert(0, pending.regions.pop())
        omitted, op.regions = op.regions, ()
        add_regions(op, (*pending.regions, *omitted))
        if isinstance(shape.prototype.spelling, Custom):
            _complete_regions(op, pending.regions)

    def finish(self) -> Region:
        if self.scope.outer:
            unclosed = note("the region belongs to this op", Position(self.source, self.scope.op.offset))
            end = Position(self.source, previous_token_end(self.source.text, len(self.source.text)))
            raise MLIRError("expected '}' to end a region", end, unclosed)
        self._close_region()
        self._replace_stand_ins()
        return self.scope.region

    # Ops

    def _stamp(self, shape: OpShape, names: Names, offset: int, locations: Sequence[Location]) -> Operation:
        """The parser's inner loop: the usual op takes no branch to a helper."""
        values, scope = self.values, self.scope
        operands: list[Value] = []
        types = shape.operand_types
        for hole in shape.operands:
            value = values.get(names[hole])
            if value is None or value.type is not types[len(operands)]:
                value = self._use(names[hole], types[len(operands)], offset)
            operands.append(value)
        op = Operation(shape.prototype, operands, offset)
        op.written_location = locations[0] if locations else shape.location

        block = op.block = scope.block or self._entry_block()
        last = op.previous = block.last
        block.last = op
        if last is None:
            block.first = op
        else:
            last.next = op
            op.order = last.order + ORDER_STRIDE

        if shape.result_hole is not None:
            name = names[shape.result_hole]
            result = Value(shape.prototype.result_types[0], op, name)
            op.results = Values((result,))
            if name in values or scope.forward:
                self._define(name, result, offset)
            else:
                values[name] = result
                scope.defined.append(name)
        elif shape.prototype.result_types:
            self._define_results(op, shape, names)
        if shape.omitted_region:
            add_regions(op, [shape.omitted_region(op)])
        if shape.successors:
            op.successors = tuple([self._block(names[hole], offset) for hole in shape.successors])
        return op

    def _define_results(self, op: Operation, shape: OpShape, names: Names) -> None:
        self.spare_results -= len(shape.prototype.result_types)
        if self.spare_results < 0:
            message = f"a file has at most {_SPARE_RESULTS} more results than characters, shared among its chunks"
            raise MLIRError(message, Position(self.source, op.offset))
        op.results = Values([Value(type, op) for type in shape.prototype.result_types])
        results = iter(op.results)
        for hole, count in shape.results:
            for number in range(count):
                result = next(results)
                result.name = f"{names[hole]}#{number}" if count > 1 else names[hole]
                self._define(result.name if number else names[hole], result, op.offset)

    def _parameters(self, shape: OpaqueShape, names: Names) -> dict[int, Hole | str]:
        """A function declaration may name its parameters. Nothing defines those, so they are text."""
        scope: _Scope | None = self.scope
        while shape.parameters and scope:
            if len(scope.region.blocks) > 1:  # Here the name may belong to a value defined further down.
                return {}
            scope = scope.outer
        return {hole: names[hole] for hole in shape.parameters if self._find(names[hole]) is None}

    # Values

    def _find(self, name: str) -> Value | None:
        return self.values.get(_as_defined(name))

    def _use(self, name: str, type: Type, offset: int) -> Value:
        value = self._find(name)
        if value is None:
            if name.partition("#")[0].rstrip() in self.values:
                raise self._error("reference to invalid result number", name, offset)
            stand_in = Value(type, self.scope.block or self._entry_block()), offset
            value = self.scope.forward.setdefault(_as_defined(name), stand_in)[0]
        self._agree(value, type, name, offset)
        return value

    def _agree(self, value: Value, type: Type, name: str, offset: int) -> None:
        if value.type is UNKNOWN:
            value.type = type
        elif not may_be_equal(value.type, type):
            message = f"use of value '{name}' expects different type than prior uses: '{type}' vs '{value.type}'"
            raise self._error(message, name, offset, *_note_at(value, "prior use here"))

    def _define(self, name: str, value: Value, offset: int) -> None:
        scope = self.scope
        if name in self.values:
            if not self._may_reuse(name):
                earlier = _note_at(self.values[name], "previously defined here")
                is_in_header = value.defining_op is None and scope.block and scope.block.name is None
                message = (
                    "region entry argument '{}' is already in use" if is_in_header else "redefinition of SSA value '{}'"
                )
                raise self._error(message.format(name), name, offset, *earlier)
            scope.hidden[name] = self.values[name]
        self.values[name] = value
        scope.defined.append(name)
        if name in scope.forward:
            self._resolve(scope.forward.pop(name)[0], value, name, offset)

    def _may_reuse(self, name: str) -> bool:
        """Within an isolated op, which an opaque one may be, a name from outside is free again."""
        scope: _Scope | None = self.scope
        home = self.values[name].block
        while scope and home and scope.region is not home.region:
            if scope.opening.is_isolated or scope.opening.is_opaque:
                return True
            scope = scope.outer
        return False

    def _resolve(self, stand_in: Value, value: Value, name: str, offset: int) -> None:
        if value.type is UNKNOWN:
            value.type = stand_in.type
        elif not may_be_equal(value.type, stand_in.type):
            message = f"definition of SSA value '{name}' has type '{value.type}'"
            raise self._error(f"{message}, but it was used with type '{stand_in.type}'", name, offset)
        self.resolved[stand_in] = value

    def _replace_stand_ins(self) -> None:
        """All at once, so that an op with many of them is visited only once."""
        resolved = self.resolved
        for stand_in, value in reversed(list(resolved.items())):  # A stand-in may stand for a later one.
            resolved[stand_in] = final = resolved.get(value, value)
            final.users.update(stand_in.users)
        for user in {user for stand_in in resolved for user in stand_in.users}:
            list.__setitem__(user.operands, slice(None), [resolved.get(value, value) for value in user.operands])

    # Blocks

    def _entry_block(self) -> Block:
        block = self.scope.block = Block(self.scope.region)
        self.scope.region.blocks.link((block,))
        return block

    def _block(self, name: str, offset: int) -> Block:
        if name not in self.scope.blocks:
            self.scope.blocks[name] = Block(self.scope.region, name), offset
        return self.scope.blocks[name][0]

    def _start_block(self, arguments: Sequence[Argument], names: Names, offset: int) -> None:
        scope, name = self.scope, names[0]
        if scope.outer is None:
            raise self._error("expected operation name in quotes", name, offset)
        if name in scope.blocks and scope.blocks[name][1] is None:
            raise self._error(f"redefinition of block '{name}'", name, offset)
        block = scope.block
        if block and block.name is None and block.first is None:  # The op has given it arguments.
            if scope.opening.arguments:
                raise self._error("invalid block name in region with named arguments", name, offset)
            block.name = name
        else:
            block = scope.block = scope.blocks[name][0] if name in scope.blocks else Block(scope.region, name)
            scope.region.blocks.link((block,))
        scope.blocks[name] = block, None
        if block.arguments:
            self._extend_header_arguments(block, arguments, names, offset)
        else:
            self._add_arguments(block, arguments, names, offset)

    def _extend_header_arguments(self, block: Block, arguments: Sequence[Argument], names: Names, offset: int) -> None:
        """The label may repeat names from the header of an opaque op. Then it gives their order and types."""
        scope, op = self.scope, self.scope.op
        labeled = {names[argument.hole] for argument in arguments}
        repeated = labeled.intersection(argument.name for argument in block.arguments)
        block.arguments = Values(argument for argument in block.arguments if argument.name not in repeated)
        scope.defined = [name for name in scope.defined if name not in repeated]
        for name in repeated:
            del self.values[name]
        self._add_arguments(block, arguments, names, offset)
        numbers = {argument.name: number for number, argument in enumerate(block.arguments)}
        holes = {
            hole: Hole("argument", numbers[op.names[hole]], len(op.regions))
            for hole in scope.opening.candidates
            if hole in op.arguments
        }
        op.arguments |= holes
        op.relabeled |= {argument for hole, argument in holes.items() if op.names[hole] in repeated}

    def _add_arguments(self, block: Block, arguments: Sequence[Argument], names: Names, offset: int) -> None:
        added = []
        for hole, type, location in arguments:
            name = names[hole]
            if "#" in name:
                raise self._error("result number not allowed in argument list", name, offset)
            value = Value(type, block, name)
            value.location = location
            added.append(value)
            self._define(name, value, offset)
        block.arguments = Values((*block.arguments, *added))

    # Regions

    def _open_region(self, op: _Pending, piece: Statement) -> None:
        opening, names, offset, locations = piece
        assert isinstance(opening, Opening)
        op.names += names
        arguments = _located(opening.arguments, locations)
        if opening.candidates:
            arguments = self._guess_arguments(op, opening, offset)
        self.scope = _Scope(self.scope, op, opening)
        if arguments:
            self._add_arguments(self._entry_block(), arguments, op.names, offset)

    def _guess_arguments(self, op: _Pending, opening: Opening, offset: int) -> list[Argument]:
        """In the header of an opaque op, a name that is not yet in scope is a region argument."""
        first_holes: dict[str, tuple[int, int]] = {}
        for hole in opening.candidates:
            name = op.names[hole]
            is_parameter = opening.is_isolated and not op.regions
            if "#" not in name and (name not in self.values or is_parameter):
                number, _ = first_holes.setdefault(name, (len(first_holes), hole))
                op.arguments[hole] = Hole("argument", number, len(op.regions))
        if self.scope.block:
            self.scope.guesses += [(name, self.scope.block, offset) for name in first_holes]
        return [Argument(hole, UNKNOWN) for _, hole in first_holes.values()]

    def _close_region(self) -> _Pending:
        scope = self.scope
        for name, (_, user_offset) in scope.blocks.items():
            if user_offset is not None:
                raise self._error("reference to an undefined block", name, user_offset)
        if scope.forward and scope.op.arguments and scope.op.regions:
            self._echo_arguments(scope)
        if scope.guesses:
            self._check_guesses(scope)
        for name in scope.defined:
            del self.values[name]
        if scope.hidden:
            self.values.update(scope.hidden)
        if scope.forward:
            self._hand_out_stand_ins(scope)
        scope.op.regions.append(scope.region)
        self.scope = scope.outer or scope
        return scope.op

    def _hand_out_stand_ins(self, scope: _Scope) -> None:
        """What a region has used and not defined may yet be defined in the region around it."""
        for name, (stand_in, offset) in sorted(scope.forward.items(), key=lambda entry: entry[1][1]):
            if scope.outer is None or scope.opening.is_isolated:
                raise self._error("use of undeclared SSA value name", name, offset)
            earlier, _ = scope.outer.forward.setdefault(name, (stand_in, offset))
            if earlier is not stand_in:
                self._resolve(stand_in, earlier, name, offset)

    def _echo_arguments(self, scope: _Scope) -> None:
        """One header may name the arguments of several regions, as that of `stablehlo.while` does."""
        op = scope.op
        holes = {at.number: hole for hole, at in op.arguments.items() if isinstance(at, Hole) and at.region == 0}
        if any(op.names[hole] in scope.forward for hole in holes.values()) and not scope.region.blocks[0].arguments:
            arguments = [Argument(hole, UNKNOWN) for _, hole in sorted(holes.items())]
            self._add_arguments(scope.region.blocks[0], arguments, op.names, op.offset)
            op.echoes.append(len(op.regions))

    def _check_guesses(self, scope: _Scope) -> None:
        """A guess is unsafe if the name might be that of a value from a later, dominating block."""
        if len(scope.region.blocks) > 1:
            tree = DominatorTree(scope.region)
            defined = set(scope.defined)
            for name, block, offset in scope.guesses:
                home = self.values[name].block if name in defined else None
                if home and home is not block and tree.dominates(home, block):
                    message = f"cannot tell whether this op declares '{name}' or uses the value defined below"
                    raise self._error(f"{message}; put that block first, or write the op in generic form", name, offset)
        if scope.outer and scope.outer.block and not scope.opening.is_isolated:
            scope.outer.guesses += [(name, scope.outer.block, offset) for name, _, offset in scope.guesses]

    def _error(self, message: str, name: str, offset: int, *notes: Diagnostic) -> MLIRError:
        """At the first mention of `name` in the statement at `offset`."""
        mention = re.compile(rf"{re.escape(name)}(?![\w$.-])").search(self.source.text, offset)
        return MLIRError(message, Position(self.source, mention.start() if mention else offset), *notes)


def _located(arguments: Sequence[Argument], locations: Sequence[Location]) -> Sequence[Argument]:
    """With a statement's own locations in place of its shape's."""
    if not locations:
        return arguments
    remaining = iter(locations)
    return [Argument(hole, type, location and next(remaining)) for hole, type, location in arguments]


def _as_defined(name: str) -> str:
    """`%r #1` is `%r#1`, and `%r#0` is `%r`."""
    return "".join(name.split()).removesuffix("#0") if "#" in name else name


def _note_at(value: Value, message: str) -> list[Diagnostic]:
    op = value.defining_op
    source = op and op.prototype.source
    return [note(message, Position(source, op.offset))] if op and source else []


def _complete_regions(op: Operation, regions: Sequence[Region]) -> None:
    """Adds what a format lets the text leave out: a body's block and its terminator."""
    definition = op.prototype.definition
    if definition.terminator or op.has_trait(Trait.SYMBOL_TABLE):
        for region in regions:
            block = region.blocks[-1] if region.blocks else region.blocks.append()
            if definition.terminator and not (block.last and block.last.has_trait(Trait.TERMINATOR)):
                block.link(inherit_origin(build(definition.terminator, ()), op), None)
