"""`{ arith.addf }` in `linalg.map` and `linalg.reduce`: a body that yields the result of one op.

The body is built as it is read, so that nothing else needs to know of the short form.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ir_opt.ir import definitions
from ir_opt.ir.attributes import DictionaryAttr
from ir_opt.ir.blocks import Region
from ir_opt.ir.builder import instantiate
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Prototype
from ir_opt.ir.types import element_of
from ir_opt.ir.values import Value
from ir_opt.syntax.reader import OpReader
from ir_opt.syntax.writer import OpWriter

OperandOrder = Callable[[Sequence[Value]], list[Value]]
"""From the arguments of the body to the operands of its op."""


def inputs_only(arguments: Sequence[Value]) -> list[Value]:
    return list(arguments[:-1])


def output_first(arguments: Sequence[Value]) -> list[Value]:
    return [*arguments[-1:], *arguments[:-1]]


def read(r: OpReader, order: OperandOrder) -> None:
    """The short form, if the text has one."""
    cursor = r.cursor
    if not cursor.accept("{"):
        return
    definition = definitions.lookup(cursor.name())
    attributes = cursor.dictionary() if cursor.at("{") else {}
    cursor.expect("}")
    prototypes: list[Prototype] = []  # Shared by all ops that are written alike.

    def body(op: Operation) -> Region:
        region = Region()
        region.owner = op
        types = [element_of(type) for type in op.prototype.operand_types]
        block = region.blocks.append(*types)
        operands = order(block.arguments)
        if not prototypes:
            source = op.prototype.source
            prototypes.append(Prototype(definition, attributes, [v.type for v in operands], types[-1:], None, source))
            prototypes.append(Prototype(definitions.lookup("linalg.yield"), {}, types[-1:], (), None, source))
        payload = instantiate(prototypes[0], operands, op.offset)
        for inner in payload, instantiate(prototypes[1], payload.results, op.offset):
            inner.written_location = op.written_location
            block.link(inner, None)
        return region

    r.short_body = body


def write(w: OpWriter, order: OperandOrder) -> bool:
    """Whether it wrote the short form: the op came in it, and its body has not outgrown it."""
    if not w.spelling.has_short_body:
        return False
    block = w.op.regions[0].blocks[0]
    payload, last = block.operations[0], block.operations[-1]
    if payload.next is not last or payload.regions or payload.is_opaque or last.attributes:
        return False
    if list(payload.operands) != order(block.arguments) or tuple(last.operands) != payload.results:
        return False
    w.write(" { ", payload.name)
    if attributes := payload.prototype.attributes:
        w.write(" ", DictionaryAttr(attributes))
    w.write(" }")
    return True
