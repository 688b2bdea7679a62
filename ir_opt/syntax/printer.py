"""IR to text. An op's text is built once for its prototype, then filled in with each op's names."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from ir_opt.ir import revision
from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.limits import room_to_recurse
from ir_opt.ir.module import Module
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Generic, Opaque, Prototype
from ir_opt.ir.resources import ResourceTable
from ir_opt.ir.term import Text
from ir_opt.ir.values import Value
from ir_opt.ir.verifier import verify
from ir_opt.syntax.formats import Syntax
from ir_opt.syntax.generic import ImplicitRegion, write_generic
from ir_opt.syntax.names import assign_names
from ir_opt.syntax.resource_keys import ResourceKeys
from ir_opt.syntax.speller import FREE_EXPANSION, Speller
from ir_opt.syntax.templates import Template
from ir_opt.syntax.writer import OpWriter, RegionSlot, Unprintable


class PrintOptions(NamedTuple):
    generic: bool = False
    debuginfo: bool = False
    local_scope: bool = False


def print_pieces(top: Module | Operation | Block, options: PrintOptions) -> list[Text]:
    """The text, in pieces so that weights need not be copied. The IR must be valid, or `generic` set."""
    module = top if isinstance(top, Module) else None
    aliases = module.aliases if module and not options.local_scope else None
    keys = ResourceKeys(module.resources if module else ResourceTable())
    speller = Speller(aliases, keys)
    printer = _Printer(speller, options)
    with room_to_recurse():
        if isinstance(top, Block):
            _assign_names_once(top.owner)
            printer.label(top, top.arguments, "", "")
            printer.operations(top.first, None, "  ", "builtin")
        else:
            assign_names(top.operation)
            printer.operations(top.operation, top.operation.next, "", "builtin")
        above, below = speller.definitions()
    return [*above, *printer.out, *below, *keys.sections()]


def printed(top: Module | Operation | Block, options: PrintOptions) -> str:
    return "".join(map(str, print_pieces(top, options)))


def to_text(top: Module | Operation | Block, options: PrintOptions) -> str:
    """Invalid IR is printed in generic form, which assumes nothing."""
    is_valid = _is_valid_once(top.owner) if isinstance(top, Block) else _is_valid(top.operation)
    text = printed(top, options if is_valid else options._replace(generic=True))
    return text if isinstance(top, Module) else text.removesuffix("\n")


def _is_valid(op: Operation) -> bool:
    try:
        verify(op)
    except MLIRError:
        return False
    return True


# For callers that print the blocks of an op one by one.
_is_valid_once = revision.until_changed(_is_valid)
_assign_names_once = revision.until_changed(assign_names)


class _Printer:
    """`context` is the default dialect."""

    def __init__(self, speller: Speller, options: PrintOptions) -> None:
        self.options = options
        self.speller = speller
        self.out: list[Text] = []
        self.inside_generic = False
        """New ops take the form of the op around them."""
        self.templates: defaultdict[str, dict[Prototype, Template]] = defaultdict(dict)
        """By context."""

    def operations(self, op: Operation | None, end: Operation | None, indent: str, context: str) -> None:
        """The printer's inner loop."""
        templates, append, debuginfo = self.templates[context], self.out.append, self.options.debuginfo
        while op is not end and op is not None:
            try:
                template = templates.get(op.prototype) or self.template(op, context)
                fields = [indent, ""]
                if results := op.results:
                    fields[1] = (results[0].name or "") if len(results) == 1 else _results(op)
                for value in op.operands:
                    fields.append(value.name or "%?")
                if op.successors or template.arguments:
                    fields += _inner_names(op, template)
                if debuginfo:
                    fields.append(self.speller.text(op.location))
                fields += template.constants
                if template.stops:
                    self.stops(op, template, fields, context)
            except MLIRError as error:  # Written out, its terms are too long or too deep.
                raise (error if error.diagnostic.position else MLIRError(str(error), op.position)) from None
            append("".join(template.tail(fields)))
            op = op.next

    def stops(self, op: Operation, template: Template, fields: list[str], context: str) -> None:
        """The op up to the end of its last region or blob."""
        outside, self.inside_generic = self.inside_generic, template.is_generic
        for stretch, stop in template.stops:
            self.out.append("".join(stretch(fields)))
            if isinstance(stop, RegionSlot):
                self.region(op.regions[stop.number], stop, fields[0], context if stop.context is None else stop.context)
            else:
                self.out.append(stop)
        self.inside_generic = outside

    def region(self, region: Region, slot: RegionSlot, indent: str, context: str) -> None:
        blocks = region.blocks
        predecessors = region.predecessors() if len(blocks) > 1 else None
        for block in blocks:
            if predecessors and block is not blocks[0]:
                self.label(block, block.arguments, indent, _comment(predecessors[block]))
            elif len(block.arguments) > slot.named_arguments or _needs_bare_label(block, slot):
                self.label(block, block.arguments[slot.named_arguments :], indent, "")
            end = _implied_end(block, slot.implicit_terminator) if slot.implicit_terminator else None
            self.operations(block.first, end, indent + "  ", context)

    def label(self, block: Block, arguments: tuple[Value, ...], indent: str, comment: str) -> None:
        text, declarations = self.speller.text, []
        for argument in arguments:
            declarations.append(f"{argument.name}: {text(argument.type)}")
            if self.options.debuginfo:
                declarations[-1] += f" loc({text(argument.location or block.owner.location)})"
        listed = f"({', '.join(declarations)})" if arguments else ""
        self.out.append(f"{indent}{block.name or '^bb0'}{listed}:{comment}\n")

    def template(self, op: Operation, context: str) -> Template:
        prototype, speller = op.prototype, self.speller
        if prototype.source:
            speller.allow_for(prototype.source)
        expanded = speller.expanded
        writer, is_generic = self.written(op, context)
        template = Template(op, writer.pieces, speller, is_generic, self.options.debuginfo)
        if writer.is_reusable and prototype.spelling is not None and speller.expanded - expanded <= FREE_EXPANSION:
            self.templates[context][prototype] = template
        return template

    def written(self, op: Operation, context: str) -> tuple[OpWriter, bool]:
        """The op's text, and whether that is in generic form."""
        spelling, syntax = op.prototype.spelling, op.prototype.definition.get(Syntax)
        writer = OpWriter(op, self.options.debuginfo)
        if isinstance(spelling, Opaque):
            writer.opaque(spelling, context)
            return writer, False
        is_generic = self.options.generic or isinstance(spelling, Generic) or (spelling is None and self.inside_generic)
        implicit = None
        if is_generic and not op.regions and not op.prototype.fault and (region := op.interface(ImplicitRegion)):
            implicit = region.text(writer)
            is_generic = implicit is not None
        if syntax and not is_generic:
            try:
                writer.formatted(syntax.variants[writer.spelling.variant].write, context)
            except Unprintable:
                writer = OpWriter(op, self.options.debuginfo)
            else:
                return writer, False
        write_generic(writer, len(op.regions), len(op.successors), implicit or ())
        return writer, True


def _needs_bare_label(entry: Block, slot: RegionSlot) -> bool:
    """Without it, an empty block would read as no block. An opaque op may need the label that it came with."""
    if entry.first is None and slot.context is None:
        return True
    return bool(entry.name) and entry.owner.is_opaque and (entry.first is None or len(entry.region.blocks) == 1)


def _implied_end(block: Block, terminator: str) -> Operation | None:
    last = block.last
    return last if last and last.name == terminator and not (last.operands or last.attributes) else None


def _inner_names(op: Operation, template: Template) -> list[str]:
    """Those of its successors, and of the region arguments that its text names."""
    successors = [block.name or "^bb0" for block in op.successors]
    arguments = [op.regions[hole.region].blocks[0].arguments[hole.number].name or "" for hole in template.arguments]
    return successors + arguments


def _results(op: Operation) -> str:
    """`%r:2, %s` for `%r#0`, `%r#1` and `%s`."""
    counts = {}
    for result in op.results:
        stem, _, number = (result.name or "").partition("#")
        counts[stem] = f":{int(number) + 1}" if number else ""
    return ", ".join(stem + count for stem, count in counts.items())


def _comment(predecessors: list[Block]) -> str:
    names = ", ".join(block.name or "" for block in predecessors)
    if not predecessors:
        return "  // no predecessors"
    return f"  // pred: {names}" if len(predecessors) == 1 else f"  // {len(predecessors)} preds: {names}"
