"""Stamps shapes out as ops, blocks and regions."""

from __future__ import annotations

from collections.abc import Sequence

from ir_opt.ir.blocks import ORDER_STRIDE, Region
from ir_opt.ir.builder import add_regions, build, inherit_origin
from ir_opt.ir.definitions import Trait
from ir_opt.ir.diagnostics import MLIRError, note
from ir_opt.ir.locations import Location
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Custom
from ir_opt.ir.source import Position, Source
from ir_opt.ir.values import Value, Values
from ir_opt.syntax.headers import Headers, check_guesses, reading_without_regions
from ir_opt.syntax.lexical import previous_token_end
from ir_opt.syntax.scopes import Namespace
from ir_opt.syntax.shapes import Argument, Label, Names, OpaqueShape, Opening, OpShape, Statement

_SPARE_RESULTS = 1 << 17


class _OpenOp:
    """An op whose regions are being read. It is built at its end, where all its operands are known."""

    __slots__ = ("headers", "names", "offset", "regions")

    def __init__(self, offset: int) -> None:
        self.offset = offset
        self.names: list[str] = []
        self.regions: list[Region] = []
        self.headers: Headers | None = None
        """Set if it is opaque."""


class Assembler:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._namespace = Namespace(source)
        self._open_ops: list[_OpenOp] = []
        self._spare_results = _SPARE_RESULTS // source.chunk_count + len(source.text)
        """`%a:65536` is short, so their sum needs a limit."""

    # The actions of `module.lark`

    def add_statements(self, statements: list[Statement]) -> None:
        for shape, names, offset, locations in statements:
            if type(shape) is OpShape:
                self._stamp(shape, names, offset, locations)
            elif type(shape) is Label:
                self._start_block(shape, names, offset, locations)
            elif type(shape) is OpaqueShape:
                self._stamp(reading_without_regions(self._namespace, shape, names), names, offset, locations)

    def open_operation(self, head: Statement) -> None:
        op = _OpenOp(offset=head[2])
        self._open_ops.append(op)
        self._open_region(op, head)

    def next_region(self, middle: Statement) -> None:
        op = self._open_ops[-1]
        self._close_region(op)
        self._open_region(op, middle)

    def close_operation(self, tail: Statement) -> None:
        shape, names, _, locations = tail
        open_op = self._open_ops.pop()
        self._close_region(open_op)
        if open_op.headers and type(shape) is OpaqueShape:
            shape = open_op.headers.reading(shape)
        assert type(shape) is OpShape
        open_op.names += names
        op = self._stamp(shape, open_op.names, open_op.offset, locations)
        written = open_op.regions
        if shape.leads_with_last_region:
            written.insert(0, written.pop())
        for region in written:
            region.owner = op
        op.regions = (*written, *op.regions)
        if type(shape.prototype.spelling) is Custom:
            _complete_regions(op, written)

    def finish(self) -> Region:
        """The region of the top-level ops."""
        source = self._source
        if self._open_ops:
            unclosed = note("the region belongs to this op", Position(source, self._open_ops[-1].offset))
            end = Position(source, previous_token_end(source.text, len(source.text)))
            raise MLIRError("expected '}' to end a region", end, unclosed)
        return self._namespace.leave()

    # Ops

    def _stamp(self, shape: OpShape, names: Names, offset: int, locations: Sequence[Location]) -> Operation:
        """The parser's inner loop. It does for the usual op what `use`, `define` and `Block.link` do for any."""
        namespace = self._namespace
        values, scope = namespace.values, namespace.scope
        operands: list[Value] = []
        for hole, type in shape.operands:
            value = values.get(names[hole])
            if value is None or value.type is not type:
                value = namespace.use(names[hole], type, offset)
            operands.append(value)
        op = Operation(shape.prototype, operands, offset)
        op.written_location = locations[0] if locations else shape.location

        block = op.block = scope.block or scope.add_entry_block()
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
                namespace.define(name, result, offset)
            else:
                values[name] = result
                scope.defined.append(name)
        elif shape.prototype.result_types:
            self._define_results(op, shape, names)
        if shape.omitted_region:
            add_regions(op, [shape.omitted_region(op)])
        if shape.successors:
            op.successors = tuple([namespace.successor(names[hole], offset) for hole in shape.successors])
        return op

    def _define_results(self, op: Operation, shape: OpShape, names: Names) -> None:
        self._spare_results -= len(shape.prototype.result_types)
        if self._spare_results < 0:
            message = f"a file has at most {_SPARE_RESULTS} more results than characters, shared among its chunks"
            raise MLIRError(message, Position(self._source, op.offset))
        op.results = Values([Value(type, op) for type in shape.prototype.result_types])
        results = iter(op.results)
        for hole, count in shape.results:
            for number in range(count):
                result = next(results)
                result.name = f"{names[hole]}#{number}" if count > 1 else names[hole]
                self._namespace.define(result.name if number else names[hole], result, op.offset)

    # Blocks and regions

    def _start_block(self, label: Label, names: Names, offset: int, locations: Sequence[Location]) -> None:
        block = self._namespace.start_block(names[0], offset)
        arguments = _located(label.arguments, locations) if locations else label.arguments
        if block.arguments and (headers := self._open_ops[-1].headers):
            headers.add_label(block, arguments, names, offset)
        else:
            self._namespace.add_arguments(block, arguments, names, offset)

    def _open_region(self, op: _OpenOp, piece: Statement) -> None:
        opening, names, offset, locations = piece
        assert type(opening) is Opening
        op.names += names
        arguments = _located(opening.arguments, locations) if locations else opening.arguments
        if opening.is_opaque:
            op.headers = op.headers or Headers(self._namespace, op.names, op.regions)
            arguments = op.headers.guess_arguments(opening, offset)
        scope = self._namespace.enter(opening)
        if arguments:
            self._namespace.add_arguments(scope.add_entry_block(), arguments, op.names, offset)

    def _close_region(self, op: _OpenOp) -> None:
        if op.headers:
            op.headers.echo_arguments(op.offset)
        if self._namespace.scope.guesses:
            check_guesses(self._namespace)
        op.regions.append(self._namespace.leave())


def _located(arguments: Sequence[Argument], locations: Sequence[Location]) -> list[Argument]:
    """With a statement's own locations in place of its shape's."""
    remaining = iter(locations)
    return [Argument(hole, type, location and next(remaining)) for hole, type, location in arguments]


def _complete_regions(op: Operation, regions: Sequence[Region]) -> None:
    """Adds what a format lets the text leave out: a body's block and its terminator."""
    terminator = op.prototype.definition.terminator
    if terminator or op.has_trait(Trait.SYMBOL_TABLE):
        for region in regions:
            block = region.blocks[-1] if region.blocks else region.blocks.append()
            if terminator and not (block.last and block.last.has_trait(Trait.TERMINATOR)):
                block.link(inherit_origin(build(terminator, ()), op), None)
