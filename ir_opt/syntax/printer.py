"""IR to text. An op's text is built once for its prototype, then filled in with each op's names."""

from __future__ import annotations

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from ir_opt.ir import revision
from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.limits import expansion_limit, room_to_recurse
from ir_opt.ir.module import Module
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Generic, Hole, Opaque, Prototype
from ir_opt.ir.resources import ResourceTable
from ir_opt.ir.source import Source
from ir_opt.ir.term import Term
from ir_opt.ir.values import Value
from ir_opt.ir.verifier import verify
from ir_opt.syntax.formats import Syntax
from ir_opt.syntax.generic import ImplicitRegion, write_generic
from ir_opt.syntax.names import assign_names
from ir_opt.syntax.resources import ResourceSpeller
from ir_opt.syntax.writer import OpWriter, Piece, RegionSlot, Unprintable

_BLOB_LENGTH = 4096
_FREE_EXPANSION = 1024
"""Text is reused, and so not counted again, if no more of it than this stands for aliases."""


class PrintOptions(NamedTuple):
    generic: bool = False
    debuginfo: bool = False
    local_scope: bool = False


def print_pieces(top: Module | Operation | Block, options: PrintOptions) -> list[str]:
    """The text, in pieces so that weights need not be copied. The IR must be valid, or `generic` set."""
    module = top if isinstance(top, Module) else None
    aliases = module.aliases if module and not options.local_scope else None
    speller = ResourceSpeller(aliases, module.resources if module else ResourceTable())
    printer = _Printer(speller, options)
    with room_to_recurse():
        if isinstance(top, Block):
            _assign_names_once(top.owner)
            printer.label(top, top.arguments, "", "")
            printer.operations(top.first, None, "  ", "builtin")
        else:
            assign_names(top.operation)
            printer.operation(top.operation, "", "builtin")
        above, below = speller.definitions()
    return above + printer.out + below + speller.sections()


def to_text(top: Module | Operation | Block, options: PrintOptions) -> str:
    """Invalid IR is printed in generic form, which assumes nothing."""
    is_valid = _is_valid_once(top.owner) if isinstance(top, Block) else _is_valid(top.operation)
    text = "".join(print_pieces(top, options if is_valid else options._replace(generic=True)))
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


class _Blob(NamedTuple):
    text: str


class _Template(NamedTuple):
    segments: list[str | _Blob | RegionSlot]
    """Each string is a format for the indentation, results, operands, successors, arguments and location."""
    arguments: list[Hole]
    is_generic: bool


class _Printer:
    def __init__(self, speller: ResourceSpeller, options: PrintOptions) -> None:
        self.options = options
        self.speller = speller
        self.out: list[str] = []
        self.inside_generic = False
        """New ops take the form of the op around them."""
        # By default dialect. Most ops need just one format string; the rest have a template.
        self.lines: defaultdict[str, dict[Prototype, str]] = defaultdict(dict)
        self.templates: defaultdict[str, dict[Prototype, _Template]] = defaultdict(dict)
        self.texts: dict[int, tuple[str, Term]] = {}
        """By the identity of a term, which is kept so that no other takes it."""
        self.sources: set[Source] = set()
        self.source_size = 0

    def operations(self, op: Operation | None, end: Operation | None, indent: str, context: str) -> None:
        lines, append, debuginfo = self.lines[context], self.out.append, self.options.debuginfo
        while op is not end and op is not None:
            line = lines.get(op.prototype)
            if line is None or op.regions or op.successors:
                self.operation(op, indent, context)
            else:
                names = [indent, op.results[0].name if op.results else ""]
                for value in op.operands:
                    names.append(value.name)
                if debuginfo:
                    names.append(self.text(op.location))
                append(line.format(*names))
            op = op.next

    def operation(self, op: Operation, indent: str, context: str) -> None:
        template = self.templates[context].get(op.prototype) or self.template(op, context)
        names = [indent, _results(op) if op.results else ""]
        for value in op.operands:
            names.append(value.name or "%?")
        if op.successors or template.arguments:
            names += [block.name or "^bb0" for block in op.successors]
            names += [
                op.regions[hole.region].blocks[0].arguments[hole.number].name or "" for hole in template.arguments
            ]
        if self.options.debuginfo:
            names.append(self.text(op.location))
        for segment in template.segments:
            if isinstance(segment, str):
                self.out.append(segment.format(*names))
            elif isinstance(segment, RegionSlot):
                outside, self.inside_generic = self.inside_generic, template.is_generic
                inner_context = context if segment.context is None else segment.context
                self.region(op.regions[segment.number], segment, indent, inner_context)
                self.inside_generic = outside
            else:
                self.out.append(segment.text)

    def region(self, region: Region, slot: RegionSlot, indent: str, context: str) -> None:
        predecessors = region.predecessors() if len(region.blocks) > 1 else {}
        for block in region.blocks:
            if block is not region.blocks[0]:
                self.label(block, block.arguments, indent, _comment(predecessors[block]))
            elif (
                len(block.arguments) > slot.named_arguments
                or (slot.context is None and block.first is None)
                or (block.name and region.owner.is_opaque and (block.first is None or not predecessors))
            ):
                self.label(block, block.arguments[slot.named_arguments :], indent, "")
            last = block.last
            is_implied = last and last.name == slot.implicit_terminator and not (last.operands or last.attributes)
            self.operations(block.first, last if is_implied else None, indent + "  ", context)

    def label(self, block: Block, arguments: tuple[Value, ...], indent: str, comment: str) -> None:
        declarations = []
        for argument in arguments:
            declarations.append(f"{argument.name}: {self.text(argument.type)}")
            if self.options.debuginfo:
                declarations[-1] += f" loc({self.text(argument.location or block.owner.location)})"
        listed = f"({', '.join(declarations)})" if arguments else ""
        self.out.append(f"{indent}{block.name or '^bb0'}{listed}:{comment}\n")

    def text(self, term: Term) -> str:
        known = self.texts.get(id(term))
        if known:
            return known[0]
        pieces: list[str] = []
        self.speller.spell(term, pieces)
        text = "".join(pieces)
        if len(text) <= _FREE_EXPANSION:
            self.texts[id(term)] = text, term
        return text

    def template(self, op: Operation, context: str) -> _Template:
        prototype, speller = op.prototype, self.speller
        if prototype.source and prototype.source not in self.sources:
            self.sources.add(prototype.source)
            self.source_size += len(prototype.source.text)
            speller.most_expanded = expansion_limit(self.source_size, prototype.source.chunk_count)
        expanded = speller.expanded
        writer, is_generic = self.written(op, context)
        template = _Template([], [], is_generic)
        self.compile(op, writer.pieces, template)
        if writer.is_reusable and prototype.spelling is not None and speller.expanded - expanded <= _FREE_EXPANSION:
            self.templates[context][prototype] = template
            if len(template.segments) == 1 and len(op.results) < 2 and not template.arguments:
                self.lines[context][prototype] = str(template.segments[0])
        return template

    def written(self, op: Operation, context: str) -> tuple[OpWriter, bool]:
        """The op's text, and whether that is in generic form."""
        spelling, syntax = op.prototype.spelling, op.interface(Syntax)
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

    def compile(self, op: Operation, pieces: list[Piece], template: _Template) -> None:
        first_successor = 2 + len(op.operands)
        first_argument = first_successor + len(op.successors)
        current = ["{0}{1} = " if op.results else "{0}"]

        def cut(segment: _Blob | RegionSlot) -> None:
            template.segments.extend(("".join(current), segment))
            current.clear()

        for piece in pieces:
            if type(piece) is str and len(piece) <= _BLOB_LENGTH:
                current.append(_literal(piece))
            elif type(piece) is Hole:
                if piece.kind == "argument":
                    current.append(f"{{{first_argument + len(template.arguments)}}}")
                    template.arguments.append(piece)
                else:
                    current.append(f"{{{(2 if piece.kind == 'operand' else first_successor) + piece.number}}}")
            elif isinstance(piece, RegionSlot):
                current.append("{{\n")
                cut(piece)
                current.append("{0}}}")
            elif isinstance(piece, Term) and piece.length <= _BLOB_LENGTH:
                current.append(_escaped(self.text(piece)))
            else:
                texts = [piece] if isinstance(piece, str) else []
                if isinstance(piece, Term):
                    self.speller.spell(piece, texts)
                for text in texts:
                    if len(text) > _BLOB_LENGTH:
                        cut(_Blob(text))
                    else:
                        current.append(_escaped(text))
        if self.options.debuginfo:
            current.append(f" loc({{{first_argument + len(template.arguments)}}})")
        template.segments.append("".join(current) + "\n")


@lru_cache(1024)
def _literal(text: str) -> str:
    return _escaped(text).replace("\n", "\n{0}")


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _results(op: Operation) -> str:
    if len(op.results) < 2:
        return op.results[0].name or "" if op.results else ""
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
