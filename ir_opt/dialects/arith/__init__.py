"""The arith dialect."""

from __future__ import annotations

from collections.abc import Callable

from ir_opt.dialects.arith.evaluation import ARITHMETIC, BOUNDED, CONSTANT, LINEAR, SELECT, comparison
from ir_opt.dialects.support.table import PURE, STATELESS, Dialect
from ir_opt.ir.attributes import Attribute, IntegerAttr, type_of
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Effects
from ir_opt.ir.interfaces.scalars import Selects
from ir_opt.ir.prototype import Prototype
from ir_opt.ir.types import I1, I32, IndexType, IntegerType, ScalarType, ShapedType, element_of, may_be_equal
from ir_opt.syntax.codecs import Choice, Codec, Flag, Options
from ir_opt.syntax.formats import Format
from ir_opt.syntax.reader import OpReader
from ir_opt.syntax.writer import OpWriter

FASTMATH = {"fastmath": Options("#arith.fastmath", ",")}
_OVERFLOW = {"overflowFlags": Options("#arith.overflow", ", ")}
_EXACT = {"isExact": Flag("exact")}
_NON_NEGATIVE = {"nonNeg": Flag("nneg")}
_ROUNDING = {"roundingmode": Choice("to_nearest_even downward upward toward_zero to_nearest_away", I32, False)}
_OPTIONAL_FASTMATH = {"fastmath": Options("#arith.fastmath", ",", has_default=False)}
INTEGER_PREDICATES = Choice("eq ne slt sle sgt sge ult ule ugt uge")
_FLOAT_PREDICATES = Choice("false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true")


def _read_constant(r: OpReader) -> None:
    r.dictionary()
    start, value = r.cursor.offset, r.cursor.attribute()
    if (type := type_of(value)) is None:
        raise r.cursor.error("expected a value with a type", start)
    r.add({"value": value})
    r.types["result"] = [type]


def _write_constant(w: OpWriter) -> None:
    w.dictionary(["value"])
    w.write(" ", w.prototype.attributes["value"])


def _check_constant(constant: Prototype) -> str | None:
    type, (result,) = type_of(constant.attributes["value"]), constant.result_types
    if type is None or not may_be_equal(type, result):
        return "failed to verify that all of {value, result} have same type"
    return "integer return type must be signless" if isinstance(type, IntegerType) and type.signedness else None


def _read_select(r: OpReader) -> None:
    cursor = r.cursor
    operands = cursor.separated(cursor.value)
    if len(operands) != 3:
        raise cursor.expected("3 operands")
    r.operands = {"condition": operands[:1], "true_value": operands[1:2], "false_value": operands[2:]}
    r.dictionary()
    cursor.expect(":")
    first = cursor.type()
    r.types["condition"], r.types["result"] = ([first], [cursor.type()]) if cursor.accept(",") else ([I1], [first])


def _write_select(w: OpWriter) -> None:
    w.space()
    w.joined(w.operands(group) for group in ("condition", "true_value", "false_value"))
    w.dictionary()
    (condition,) = w.prototype.types("condition")
    w.write(" : ", *(() if condition == I1 else (condition, ", ")), *w.prototype.result_types)


def _check_select(select: Prototype) -> str | None:
    (condition,) = select.types("condition")
    return None if element_of(condition) == I1 else f"operand #0 must be bool-like, but got '{condition}'"


def _cast(rule: Callable[[ScalarType, ScalarType], bool]) -> Callable[[Prototype], str | None]:
    def check(cast: Prototype) -> str | None:
        (source,), (result,) = cast.operand_types, cast.result_types
        a, b = element_of(source), element_of(result)
        if isinstance(source, ShapedType) != isinstance(result, ShapedType):
            return "requires the same shape for all operands and results"
        if isinstance(a, ScalarType) and isinstance(b, ScalarType) and not rule(a, b):
            return f"operand type '{source}' and result type '{result}' are cast incompatible"
        return None

    return check


def _predicate(choice: Choice) -> Callable[[Prototype], str | None]:
    def check(comparison: Prototype) -> str | None:
        is_known = comparison.attribute("predicate", IntegerAttr).value in range(len(choice.keywords))
        return None if is_known else "attribute 'predicate' failed to satisfy constraint"

    return check


_WIDENS, _NARROWS = _cast(lambda a, b: a.width < b.width), _cast(lambda a, b: a.width > b.width)
_TO_OR_FROM_INDEX = _cast(lambda a, b: {type(a), type(b)} == {IndexType, IntegerType})
_NOT_INDEX = _cast(lambda a, b: IndexType not in (type(a), type(b)))
_INTEGERS = "lhs: same(result), rhs: same(result) -> result: integer"
_FLOATS = "lhs: same(result), rhs: same(result) -> result: float"
_MAY_OVERFLOW = "$lhs, $rhs {$overflowFlags} attrs : type($result)"
_CONVERTED = "attrs : type($in) to type($out)"

op, meaning = Dialect("arith", STATELESS).op, Dialect("arith", STATELESS).meaning

# fmt: off
op("constant", "-> result", Format("attrs value : type", _read_constant, _write_constant), PURE, CONSTANT,
   properties={"value": Codec(Attribute)}, traits=Trait.CONSTANT, check=_check_constant)

op("addi subi muli", _INTEGERS, _MAY_OVERFLOW, PURE, ARITHMETIC, LINEAR, properties=_OVERFLOW)
op("shli", _INTEGERS, _MAY_OVERFLOW, PURE, ARITHMETIC, properties=_OVERFLOW)
op("divui divsi shrui shrsi", _INTEGERS, "$lhs, $rhs {$isExact} attrs : type($result)", PURE, ARITHMETIC,
   BOUNDED, properties=_EXACT)
op("ceildivui ceildivsi floordivsi remui remsi maxsi maxui minsi minui", _INTEGERS,
   "$lhs, $rhs attrs : type($result)", PURE, ARITHMETIC, BOUNDED)
op("andi ori xori", _INTEGERS, "$lhs, $rhs attrs : type($result)", PURE, ARITHMETIC, BOUNDED, traits=Trait.LOGIC)
op("addui_extended", "lhs: same(sum), rhs: same(sum) -> sum: integer, overflow: bool(sum)",
   "$lhs, $rhs attrs : type($sum), type($overflow)", PURE)
op("mulsi_extended mului_extended", "lhs: integer, rhs: same(lhs) -> low: same(lhs), high: same(lhs)",
   "$lhs, $rhs attrs : type($lhs)", PURE)

op("addf subf mulf divf", _FLOATS, "$lhs, $rhs {$roundingmode} {$fastmath} attrs : type($result)", PURE,
   properties=FASTMATH | _ROUNDING)
op("remf maximumf minimumf maxnumf minnumf", _FLOATS, "$lhs, $rhs {$fastmath} attrs : type($result)", PURE,
   properties=FASTMATH)
op("negf", "operand: same(result) -> result: float", "$operand {$fastmath} attrs : type($result)", PURE,
   properties=FASTMATH)

op("extsi", "in: integer -> out: integer", f"$in {_CONVERTED}", PURE, ARITHMETIC, BOUNDED, check=_WIDENS)
op("extui", "in: integer -> out: integer", f"$in {{$nonNeg}} {_CONVERTED}", PURE, ARITHMETIC, BOUNDED,
   properties=_NON_NEGATIVE, check=_WIDENS)
op("trunci", "in: integer -> out: integer", f"$in {{$overflowFlags}} {_CONVERTED}", PURE, ARITHMETIC,
   properties=_OVERFLOW, check=_NARROWS)
op("extf", "in: float -> out: float", f"$in {{$fastmath}} {_CONVERTED}", PURE, properties=_OPTIONAL_FASTMATH,
   check=_WIDENS)
op("truncf", "in: float -> out: float", f"$in {{$roundingmode}} {{$fastmath}} {_CONVERTED}", PURE,
   properties=_OPTIONAL_FASTMATH | _ROUNDING, check=_NARROWS)
op("sitofp", "in: integer -> out: float", f"$in {_CONVERTED}", PURE, check=_NOT_INDEX)
op("uitofp", "in: integer -> out: float", f"$in {{$nonNeg}} {_CONVERTED}", PURE, properties=_NON_NEGATIVE,
   check=_NOT_INDEX)
op("fptosi fptoui", "in: float -> out: integer", f"$in {_CONVERTED}", PURE, check=_NOT_INDEX)
op("index_cast index_castui", "in -> out", f"$in {{$isExact}} {{$nonNeg}} {_CONVERTED}", Effects(aliases="in"),
   ARITHMETIC, BOUNDED, properties=_EXACT | _NON_NEGATIVE, check=_TO_OR_FROM_INDEX)
op("bitcast", "in -> out", f"$in {_CONVERTED}", Effects(aliases="in"), check=_cast(lambda a, b: a.width == b.width))

op("cmpi", "lhs: integer, rhs: same(lhs) -> result: bool(lhs)", "$predicate, $lhs, $rhs attrs : type($lhs)", PURE,
   *comparison(INTEGER_PREDICATES.keywords), properties={"predicate": INTEGER_PREDICATES},
   check=_predicate(INTEGER_PREDICATES))
op("cmpf", "lhs: float, rhs: same(lhs) -> result: bool(lhs)",
   "$predicate, $lhs, $rhs {$fastmath} attrs : type($lhs)", PURE,
   properties={"predicate": _FLOAT_PREDICATES, **FASTMATH}, check=_predicate(_FLOAT_PREDICATES))
op("select", "condition, true_value: same(result), false_value: same(result) -> result",
   Format("$condition, $true_value, $false_value attrs : [type($condition),] type($result)",
          _read_select, _write_select),
   Effects(aliases="true_value false_value"), SELECT, Selects(), check=_check_select)

meaning("*", PURE)
# fmt: on

newer_properties = Dialect("arith").newer_properties
newer_properties("addf subf mulf divf", "roundingmode")
newer_properties("extui uitofp", "nonNeg")
newer_properties("index_cast index_castui", "isExact nonNeg")
