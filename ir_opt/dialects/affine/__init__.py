"""The affine dialect."""

from __future__ import annotations

from collections.abc import Callable

from ir_opt.dialects.affine import evaluation
from ir_opt.dialects.support import flow
from ir_opt.dialects.support.dma import DMA_START, DMA_WAIT
from ir_opt.dialects.support.meanings import stores_elements
from ir_opt.dialects.support.table import PURE, STATELESS, Dialect, entry_arguments, types_match
from ir_opt.ir.affine import AffineAttr, AffineMapAttr, IntegerSetAttr, affine_atom
from ir_opt.ir.attributes import IntegerAttr
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Effects
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Hole, Prototype
from ir_opt.ir.types import INDEX, MemRefType
from ir_opt.syntax.actions import renamed
from ir_opt.syntax.codecs import OPTIONAL, Codec
from ir_opt.syntax.formats import Format
from ir_opt.syntax.reader import OpReader, Reading
from ir_opt.syntax.shapes import Argument
from ir_opt.syntax.writer import OpWriter, Piece

_SYMBOL_MAP = AffineMapAttr(0, 1, [affine_atom("s0")])


def _read_applied(r: OpReader, attribute: str, group: str) -> AffineAttr:
    """`#map(%d)[%s]`"""
    cursor = r.cursor
    start, applied = cursor.offset, cursor.attribute()
    if not isinstance(applied, AffineAttr):
        raise cursor.error("expected an affine map or set", start)
    dimensions = cursor.enclosed("()", cursor.value)
    symbols = cursor.enclosed("[]", cursor.value) if cursor.at("[") else []
    if (len(dimensions), len(symbols)) != (applied.dimension_count, applied.symbol_count):
        raise cursor.error("dimension or symbol index mismatch", start)
    r.attributes[attribute], r.operands[group] = applied, dimensions + symbols
    return applied


def _write_applied(w: OpWriter, attribute: str, group: str) -> None:
    applied, holes = w.prototype.attribute(attribute, AffineAttr), w.operands(group)
    w.write(applied, "(")
    w.joined([hole] for hole in holes[: applied.dimension_count])
    w.write(")")
    if applied.symbol_count:
        w.write("[")
        w.joined([hole] for hole in holes[applied.dimension_count :])
        w.write("]")


def _takes(**groups: str) -> Callable[[Prototype], str | None]:
    """Each named map or set has as many inputs as its group has operands."""

    def check(op: Prototype) -> str | None:
        for attribute, group in groups.items():
            applied = op.attribute(attribute, AffineAttr)
            if applied.dimension_count + applied.symbol_count != len(op.groups[group]):
                return "operand count and affine map dimension and symbol count must match"
        return None

    return check


def _read_apply(r: OpReader) -> None:
    _read_applied(r, "map", "inputs")
    r.dictionary()


def _write_apply(w: OpWriter) -> None:
    w.space()
    _write_applied(w, "map", "inputs")
    w.dictionary(["map"])


def _read_access(r: OpReader) -> None:
    cursor = r.cursor
    if r.definition.signature and "value" in r.definition.signature.groups:
        r.operands["value"] = [cursor.value()]
        cursor.expect(",")
    r.operands["memref"] = [cursor.value()]
    variables: dict[str, str] = {}
    holes: dict[str, list[int]] = {"d": [], "s": []}

    def variable(written: str) -> str:
        """A value is one dimension or symbol, however often it is mentioned."""
        kind, _, hole = written.partition(" ")
        if not hole:
            raise cursor.expected("a value, not a bare name, in the subscripts")
        if (name := cursor.holes[int(hole)]) not in variables:
            variables[name] = f"{kind}{len(holes[kind])}"
            holes[kind].append(int(hole))
        return variables[name]

    subscripts = [renamed(expression, variable) for expression in cursor.parse("subscripts")]
    r.attributes["map"] = AffineMapAttr(len(holes["d"]), len(holes["s"]), subscripts)
    r.operands["indices"], r.names_matter = holes["d"] + holes["s"], True
    r.dictionary()
    cursor.expect(":")
    r.types["memref"] = [cursor.type()]


def _write_access(w: OpWriter) -> None:
    map, holes = w.prototype.attribute("map", AffineMapAttr), w.operands("indices")
    # Each variable becomes its position between bars, so that the odd pieces of a split are holes.
    marks = [f"|{n}|" for n in range(len(holes))]
    dimensions, symbols = marks[: map.dimension_count], [f"symbol({m})" for m in marks[map.dimension_count :]]
    text = ", ".join(expression.written_with(dimensions, symbols) for expression in map.results)
    subscripts: list[Piece] = [holes[int(piece)] if n % 2 else piece for n, piece in enumerate(text.split("|"))]
    stored: list[Piece] = [*w.operands("value"), ", "] if "value" in w.prototype.groups else []
    w.write(" ", *stored, *w.operands("memref"), "[", *subscripts, "]")
    w.dictionary(["map"])
    w.write(" : ", *w.prototype.types("memref"))


def _check_access(access: Prototype) -> str | None:
    if len(access.attribute("map", AffineMapAttr).results) != access.type("memref", MemRefType).rank:
        return "affine map num results must equal memref rank"
    return _takes(map="indices")(access)


def _read_for(r: OpReader) -> Reading:
    cursor = r.cursor
    counter, location = cursor.value(), cursor.trailing_location()
    for keyword, bound, combiner in ("=", "lower", "max"), ("to", "upper", "min"):
        cursor.expect(keyword)
        is_combined = cursor.accept(combiner)
        if cursor.at("%"):
            r.attributes[f"{bound}BoundMap"], r.operands[bound] = _SYMBOL_MAP, [cursor.value()]
        elif cursor.at("#") or cursor.peek_name():
            applied = _read_applied(r, f"{bound}BoundMap", bound)
            if isinstance(applied, AffineMapAttr) and len(applied.results) > 1 and not is_combined:
                message = f"{bound} loop bound affine map with multiple results requires '{combiner}' prefix"
                raise cursor.error(message, cursor.last_end)
        else:
            r.attributes[f"{bound}BoundMap"] = AffineMapAttr(0, 0, [affine_atom(cursor.integer())])
    if (step := cursor.integer() if cursor.accept("step") else 1) < 0:
        raise cursor.expected("step to be representable as a positive signed integer")
    r.attributes["step"] = IntegerAttr(step, INDEX)
    carried = flow.read_carried(r)
    yield r.region([Argument(counter, INDEX, location), *r.arguments(carried, r.types["results"])])
    r.dictionary()


def _write_for(w: OpWriter) -> None:
    w.write(" ", Hole("argument", 0), *(w.location_of(entry_arguments(w.op)[0]) if w.shows_locations else ()))
    for keyword, bound, combiner in (" = ", "lower", "max "), (" to ", "upper", "min "):
        map = w.prototype.attribute(f"{bound}BoundMap", AffineMapAttr)
        w.write(keyword, combiner if len(map.results) > 1 else "")
        if map == _SYMBOL_MAP:
            w.values(bound)
        elif len(map.results) == 1 and not w.operands(bound) and map.results[0].text.lstrip("-").isdigit():
            w.write(map.results[0].text)
        else:
            _write_applied(w, f"{bound}BoundMap", bound)
    if (step := w.prototype.attribute("step", IntegerAttr).value) != 1:
        w.write(f" step {step}")
    flow.write_carried(w)
    w.region(named_arguments=1 + len(w.prototype.result_types), hides_terminator=True)
    w.dictionary(["lowerBoundMap", "upperBoundMap", "step"])


def _verify_for(op: Operation) -> None:
    if not types_match(entry_arguments(op)[:1], [INDEX]):
        raise op.error("expected body to have a single index argument for the induction variable")


def _read_if(r: OpReader) -> Reading:
    _read_applied(r, "condition", "inputs")
    yield from flow.read_then_else(r)


def _write_if(w: OpWriter) -> None:
    w.space()
    _write_applied(w, "condition", "inputs")
    w.arrow_types("results")
    flow.write_then_else(w, "condition")


_APPLY = Format("map(dimensions)[symbols] attrs", _read_apply, _write_apply)
_ACCESS = Format("[$value,] $memref[subscripts] attrs : type($memref)", _read_access, _write_access)
_FOR = Format(
    "%i = bound to bound [step n] [iter_args(%a = $init, ...) -> (types)] region attrs", _read_for, _write_for
)
_IF = Format("set(dimensions)[symbols] [-> types] region [else region] attrs", _read_if, _write_if)
_MAP = Codec(AffineMapAttr)

op, meaning = Dialect("affine", STATELESS).op, Dialect("affine", STATELESS).meaning

# fmt: off
op("apply", "inputs*: index -> result: index", _APPLY, PURE, evaluation.AFFINE, evaluation.LINEAR,
   properties={"map": _MAP}, check=_takes(map="inputs"))
op("min", "inputs*: index -> result: index", _APPLY, PURE, evaluation.AFFINE, evaluation.MINIMUM,
   properties={"map": _MAP}, check=_takes(map="inputs"))
op("max", "inputs*: index -> result: index", _APPLY, PURE, evaluation.AFFINE, properties={"map": _MAP},
   check=_takes(map="inputs"))
op("load", "memref: ranked, indices*: index -> result: element(memref)", _ACCESS, Effects(reads="memref"),
   evaluation.SUBSCRIPTS, properties={"map": _MAP, "alignment": OPTIONAL}, check=_check_access)
op("store", "value: element(memref), memref: ranked, indices*: index", _ACCESS,
   Effects(writes="memref", keeps="value"), evaluation.SUBSCRIPTS,
   properties={"map": _MAP, "alignment": OPTIONAL}, check=_check_access)
op("for", "lower*: index, upper*: index, inits* -> results*", _FOR, PURE, flow.COUNTED_LOOP, evaluation.AFFINE_TRIPS,
   evaluation.AFFINE_COUNTS,
   properties={"lowerBoundMap": _MAP, "upperBoundMap": _MAP, "step": Codec(IntegerAttr)}, regions=1,
   terminator="affine.yield", check=_takes(lowerBoundMap="lower", upperBoundMap="upper"), verify=_verify_for)
op("if", "inputs*: index -> results*", _IF, PURE, flow.ONE_REGION_YIELDS,
   properties={"condition": Codec(IntegerSetAttr)}, regions=2, terminator="affine.yield",
   check=_takes(condition="inputs"), verify=flow.verify_then_else)
op("yield", "values*", "attrs typed($values)", PURE, traits=Trait.TERMINATOR)

meaning("parallel", PURE, flow.PARALLEL, evaluation.PARALLEL_COUNTS, traits=Trait.STACK_SCOPE)
meaning("vector_load prefetch", Effects(reads=[0]))
meaning("vector_store", stores_elements(value=0, base=1))
meaning("delinearize_index linearize_index", PURE)
meaning("dma_start", *DMA_START)
meaning("dma_wait", *DMA_WAIT)
# fmt: on

Dialect("affine").newer_properties("load store", "alignment")
