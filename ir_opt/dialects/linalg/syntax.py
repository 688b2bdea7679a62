"""The formats of linalg's structured ops, which all have `ins(...) outs(...)` at their heart."""

from __future__ import annotations

from ir_opt.dialects.linalg import short_bodies
from ir_opt.ir.attributes import ArrayAttr, Attribute, DictionaryAttr, StringAttr
from ir_opt.ir.prototype import SEGMENTS, Hole
from ir_opt.ir.term import separated
from ir_opt.ir.types import TensorType
from ir_opt.syntax.codecs import Integers
from ir_opt.syntax.formats import Format
from ir_opt.syntax.reader import OpReader, Reading
from ir_opt.syntax.shapes import Argument
from ir_opt.syntax.writer import OpWriter, Unprintable

_ITERATOR = "#linalg.iterator_type"
_GENERIC_TRAITS = ("doc", "indexing_maps", "iterator_types", "library_call")
_CLAUSES = ("ins", "inputs"), ("outs", "outputs")


def _read_operands(r: OpReader) -> None:
    for keyword, group in _CLAUSES:
        r.types[group] = []
        if r.cursor.accept(keyword):
            r.cursor.expect("(")
            r.typed_values(group)
            r.cursor.expect(")")
    r.types["results"] = [type for type in r.types["outputs"] if isinstance(type, TensorType)]


def _write_operands(w: OpWriter) -> None:
    for keyword, group in _CLAUSES:
        if w.prototype.groups[group]:
            w.write(f" {keyword}(")
            w.typed_values(group)
            w.write(")")


def _read_generic(r: OpReader) -> Reading:
    cursor = r.cursor
    start = cursor.offset
    traits = DictionaryAttr(cursor.dictionary()) if cursor.at("{") else cursor.attribute()
    iterators = traits.entries.get("iterator_types") if isinstance(traits, DictionaryAttr) else None
    if not isinstance(traits, DictionaryAttr) or not isinstance(iterators, ArrayAttr):
        raise cursor.error("expected iterator_types array attribute", start)
    for kind in iterators:
        if isinstance(kind, StringAttr) and kind.value not in ("parallel", "reduction", "window"):
            raise cursor.error(f"unexpected iterator_type ({kind.value})", start)
    kinds = (Attribute(f"{_ITERATOR}<{kind.value}>") if isinstance(kind, StringAttr) else kind for kind in iterators)
    r.add({**traits.entries, "iterator_types": ArrayAttr(kinds)})
    _read_operands(r)
    if cursor.accept("attrs"):
        cursor.expect("=")
        r.add(cursor.dictionary())
    yield r.region()
    r.arrow_types("results")


def _write_generic(w: OpWriter) -> None:
    attributes = w.prototype.attributes
    traits = {name: attributes[name] for name in _GENERIC_TRAITS if name in attributes}
    kinds = (str(kind).partition("<")[2].strip("> ") for kind in w.prototype.attribute("iterator_types", ArrayAttr))
    w.write(" ", DictionaryAttr(traits | {"iterator_types": ArrayAttr(map(StringAttr, kinds))}))
    _write_operands(w)
    if attributes.keys() - {*traits, SEGMENTS}:
        w.write(" attrs =")
        w.dictionary(traits)
    w.region()
    w.arrow_types("results")


def _read_named(r: OpReader) -> None:
    r.dictionary()
    _read_operands(r)
    r.dictionary()
    r.arrow_types("results")


def _write_named(w: OpWriter) -> None:
    w.dictionary()
    _write_operands(w)
    w.arrow_types("results")


def _read_dimensions(r: OpReader, name: str) -> None:
    r.cursor.expect(name)
    r.cursor.expect("=")
    r.attributes[name] = Integers().read(r.cursor)
    r.dictionary()


def _write_dimensions(w: OpWriter, name: str) -> None:
    w.write(f" {name} = ", Integers().write(w.prototype.attributes[name]))
    w.dictionary([name])


def _read_long_body(r: OpReader) -> Reading:
    cursor = r.cursor

    def argument() -> Argument:
        hole = cursor.value()
        cursor.expect(":")
        return Argument(hole, cursor.type(), cursor.trailing_location())

    if r.short_body is None:
        yield r.region(cursor.enclosed("()", argument) if cursor.at("(") else ())


def _write_long_body(w: OpWriter) -> None:
    arguments = w.op.regions[0].blocks[0].arguments
    w.write("\n  (")
    w.joined([Hole("argument", n), ": ", a.type, *w.location_of(a)] for n, a in enumerate(arguments))
    w.write(")")
    w.region(named_arguments=len(arguments))


def _read_map(r: OpReader) -> Reading:
    short_bodies.read(r, short_bodies.inputs_only)
    _read_operands(r)
    r.dictionary()
    yield from _read_long_body(r)


def _write_map(w: OpWriter) -> None:
    is_short = short_bodies.write(w, short_bodies.inputs_only)
    _write_operands(w)
    w.dictionary()
    if not is_short:
        _write_long_body(w)


def _read_reduce(r: OpReader) -> Reading:
    """Its operands are one group, half inputs and half outputs, since no attribute says where they part."""
    short_bodies.read(r, short_bodies.output_first)
    _read_operands(r)
    if len(r.types["inputs"]) != len(r.types["outputs"]):
        raise r.cursor.expected("as many outputs as inputs")
    r.operands["operands"] = [*r.operands.get("inputs", ()), *r.operands.get("outputs", ())]
    r.types["operands"] = [*r.types["inputs"], *r.types["outputs"]]
    _read_dimensions(r, "dimensions")
    yield from _read_long_body(r)


def _write_reduce(w: OpWriter) -> None:
    holes, types = w.operands("operands"), w.prototype.operand_types
    if not holes or len(holes) % 2 or not w.op.regions[0].blocks:
        raise Unprintable
    is_short = short_bodies.write(w, short_bodies.output_first)
    for keyword, half in ("ins", slice(len(holes) // 2)), ("outs", slice(len(holes) // 2, None)):
        w.write(f" {keyword}(")
        w.joined([hole] for hole in holes[half])
        w.write(" : ", *separated(types[half]), ")")
    _write_dimensions(w, "dimensions")
    if not is_short:
        _write_long_body(w)


def with_dimensions(name: str) -> Format:
    def read(r: OpReader) -> None:
        _read_operands(r)
        _read_dimensions(r, name)

    def write(w: OpWriter) -> None:
        _write_operands(w)
        _write_dimensions(w, name)

    return Format(f"{_OPERANDS} {name} = [integers] attrs", read, write)


_OPERANDS = "ins(typed($inputs)) outs(typed($outputs))"
GENERIC = Format(f"traits {_OPERANDS} [attrs = {{...}}] region [-> types]", _read_generic, _write_generic)
NAMED = Format(f"attrs {_OPERANDS} [-> types]", _read_named, _write_named)
MAP = Format(f"[{{ op }}] {_OPERANDS} attrs [(arguments) region]", _read_map, _write_map)
REDUCE = Format(
    f"[{{ op }}] {_OPERANDS} dimensions = [integers] attrs [(arguments) region]", _read_reduce, _write_reduce
)
