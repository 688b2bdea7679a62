"""The scf dialect."""

from __future__ import annotations

import collections

from ir_opt.dialects.support import flow
from ir_opt.dialects.support.counters import Bounds, parallel_counts
from ir_opt.dialects.support.evaluation import Operands, all_known, trips
from ir_opt.dialects.support.table import PURE, Dialect, entry_arguments, exits, types_match
from ir_opt.ir.attributes import DYNAMIC, UNIT, IntegerArrayAttr
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import RegionFlow, Repetition
from ir_opt.ir.interfaces.evaluation import ManyWay, TripCount, TwoWay
from ir_opt.ir.interfaces.scalars import Counter, Counts
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Hole
from ir_opt.ir.types import INDEX, FunctionType
from ir_opt.syntax.codecs import OPTIONAL, Codec
from ir_opt.syntax.formats import Format
from ir_opt.syntax.reader import OpReader, Reading
from ir_opt.syntax.writer import OpWriter


def _read_for(r: OpReader) -> Reading:
    cursor = r.cursor
    if cursor.accept("unsigned"):
        r.attributes["unsignedCmp"] = UNIT
    counter = cursor.value()
    for keyword, group in ("=", "lower"), ("to", "upper"), ("step", "step"):
        cursor.expect(keyword)
        r.operands[group] = [cursor.value()]
    carried = flow.read_carried(r)
    r.types["lower"] = [cursor.type() if cursor.accept(":") else INDEX]
    yield r.region(r.arguments([counter, *carried], [*r.types["lower"], *r.types["results"]]))
    r.dictionary()


def _write_for(w: OpWriter) -> None:
    w.write(" unsigned " if "unsignedCmp" in w.prototype.attributes else " ", Hole("argument", 0))
    w.write(" = ", *w.operands("lower"), " to ", *w.operands("upper"), " step ", *w.operands("step"))
    flow.write_carried(w)
    if w.prototype.types("lower") != (INDEX,):
        w.write(" : ", *w.prototype.types("lower"))
    w.region(named_arguments=1 + len(w.prototype.result_types), hides_terminator=True)
    w.dictionary(["unsignedCmp"])


def _verify_for(op: Operation) -> None:
    if not types_match(entry_arguments(op)[:1], op.prototype.types("lower")):
        raise op.error("expected induction variable to be same type as bounds and step")


def _trips_of_for(op: Operation, operands: Operands) -> int | None:
    bounds = all_known(operands[:3])
    if bounds is None or ("unsignedCmp" in op.prototype.attributes and min(bounds) < 0):
        return None
    return trips(*bounds)


def _read_if(r: OpReader) -> Reading:
    r.operands["condition"] = [r.cursor.value()]
    yield from flow.read_then_else(r)


def _write_if(w: OpWriter) -> None:
    w.write(" ", *w.operands("condition"))
    w.arrow_types("results", parenthesized=True)
    flow.write_then_else(w)


def _read_while(r: OpReader) -> Reading:
    cursor = r.cursor
    carried = r.assignments("inits") if cursor.at("(") else []
    cursor.expect(":")
    if not isinstance(type := cursor.type(), FunctionType):
        raise cursor.expected("a function type")
    r.types = {"inits": type.inputs, "results": type.results}
    yield r.region(r.arguments(carried, type.inputs))
    cursor.expect("do")
    yield r.region()
    r.dictionary(keyword=True)


def _write_while(w: OpWriter) -> None:
    inits = w.prototype.types("inits")
    if inits:
        w.space()
        w.assignments("inits", 0)
    w.write(" : ", FunctionType(inits, w.prototype.result_types))
    w.region(0, named_arguments=len(inits))
    w.write(" do")
    w.region(1)
    w.dictionary(keyword=True)


def _verify_while(op: Operation) -> None:
    for number, (name, terminator) in enumerate([("before", "scf.condition"), ("after", "scf.yield")]):
        if len(op.regions[number].blocks) != 1 or [last.name for last in exits(op, number)] != [terminator]:
            raise op.error(f"expects the '{name}' region to terminate with '{terminator}'")


def _while_edges(op: Operation) -> flow.Edges:
    (condition,), (last,) = exits(op, 0), exits(op, 1)
    yield op, op.operands, entry_arguments(op, 0)
    yield condition, condition.operands[1:], entry_arguments(op, 1)
    yield condition, condition.operands[1:], op.results
    yield last, last.operands, entry_arguments(op, 0)


def _counters_of_for(op: Operation) -> list[Counter] | None:
    lower, upper, step = op.operands[:3]
    return None if "unsignedCmp" in op.attributes else [Counter(entry_arguments(op)[0], lower, upper, step)]


def _bounds_of_parallel(op: Operation) -> Bounds:
    count = len(op.operands) // 3
    return op.operands[:count], op.operands[count : 2 * count], op.operands[2 * count :]


def _bounds_of_forall(op: Operation) -> Bounds | None:
    found = (op.prototype.attributes.get(f"static{name}") for name in ("LowerBound", "UpperBound", "Step"))
    lists = [each.values for each in found if isinstance(each, IntegerArrayAttr)]
    if len(lists) != 3 or sum(each.count(DYNAMIC) for each in lists) != len(op.operands):
        return None
    operands = iter(op.operands)
    return [[next(operands) if entry == DYNAMIC else entry for entry in each] for each in lists]


def _verify_execute_region(op: Operation) -> None:
    if not op.regions[0].blocks:
        raise op.error("region needs to have at least one block")
    flow.verify_no_arguments(op)


def _read_execute_region(r: OpReader) -> Reading:
    r.arrow_types("results")
    if r.cursor.accept("no_inline"):
        r.attributes["no_inline"] = UNIT
    yield r.region()
    r.dictionary()


def _write_execute_region(w: OpWriter) -> None:
    w.arrow_types("results")
    w.write(*([" no_inline"] if "no_inline" in w.prototype.attributes else []))
    w.region()
    w.dictionary(["no_inline"])


def _read_index_switch(r: OpReader) -> Reading:
    cursor, cases = r.cursor, []
    r.operands["index"] = [cursor.value()]
    r.dictionary()
    r.types["results"] = cursor.separated(cursor.type) if cursor.accept("->") else []
    while cursor.accept("case"):
        cases.append(cursor.integer())
        yield r.region()
    cursor.expect("default")
    yield r.region()
    r.add({"cases": IntegerArrayAttr(cases)})
    r.leads_with_last_region = True


def _write_index_switch(w: OpWriter) -> None:
    w.write(" ", *w.operands("index"))
    w.dictionary(["cases"])
    if w.prototype.result_types:
        w.write(" -> ")
        w.types("results")
    for number, case in enumerate(w.prototype.attribute("cases", IntegerArrayAttr).values, 1):
        w.write(f"\ncase {case}")
        w.region(number)
    w.write("\ndefault")
    w.region(0, hides_terminator=True)


def _verify_index_switch(op: Operation) -> None:
    cases = op.prototype.attribute("cases", IntegerArrayAttr).values
    if len(cases) != len(op.regions) - 1:
        raise op.error(f"has {len(op.regions) - 1} case regions but {len(cases)} case values")
    if len(set(cases)) != len(cases):
        raise op.error(f"has duplicate case value: {collections.Counter(cases).most_common(1)[0][0]}")
    if any(entry_arguments(op, number) for number in range(len(op.regions))):
        raise op.error("expects its regions to have no arguments")


_FOR = Format(
    "[unsigned] %i = $lower to $upper step $step [iter_args(%a = $init, ...) -> (types)] [: type] region attrs",
    _read_for,
    _write_for,
)
_IF = Format("$condition [-> (types)] region [else region] attrs", _read_if, _write_if)
_WHILE = Format("[(%a = $init, ...)] : function-type region do region attributes", _read_while, _write_while)
_INDEX_SWITCH = Format(
    "$index attrs [-> types] [case n region]... default region", _read_index_switch, _write_index_switch
)
_EXECUTE_REGION = Format("[-> types] [no_inline] region attrs", _read_execute_region, _write_execute_region)

op, meaning = Dialect("scf").op, Dialect("scf").meaning

# fmt: off
op("for", "lower: integer, upper: same(lower), step: same(lower), inits* -> results*", _FOR, PURE, flow.COUNTED_LOOP,
   TripCount(_trips_of_for), Counts(_counters_of_for), properties={"unsignedCmp": OPTIONAL}, regions=1,
   terminator="scf.yield", verify=_verify_for)
op("if", "condition: i1 -> results*", _IF, PURE, flow.ONE_REGION_YIELDS, TwoWay(), regions=2,
   terminator="scf.yield", verify=flow.verify_then_else)
op("while", "inits* -> results*", _WHILE, PURE, RegionFlow(Repetition.LOOP, _while_edges), regions=2,
   verify=_verify_while)
op("execute_region", "-> results*", _EXECUTE_REGION, PURE, flow.ONE_REGION_YIELDS,
   properties={"no_inline": OPTIONAL}, regions=1, verify=_verify_execute_region)
op("index_switch", "index: index -> results*", _INDEX_SWITCH, PURE, flow.ONE_REGION_YIELDS,
   ManyWay(lambda op: op.prototype.attribute("cases", IntegerArrayAttr).values),
   properties={"cases": Codec(IntegerArrayAttr)}, regions=None, terminator="scf.yield", verify=_verify_index_switch)
op("condition", "condition: i1, values*", "($condition) attrs typed($values)", PURE, traits=Trait.TERMINATOR,
   parents="scf.while")
op("yield", "values*", "attrs typed($values)", PURE, traits=Trait.TERMINATOR,
   parents="scf.execute_region scf.for scf.if scf.index_switch scf.while")

meaning("parallel", PURE, flow.PARALLEL, parallel_counts(_bounds_of_parallel), traits=Trait.STACK_SCOPE)
meaning("forall", PURE, flow.PARALLEL, parallel_counts(_bounds_of_forall), traits=Trait.STACK_SCOPE)
meaning("reduce forall.in_parallel", PURE, flow.PARALLEL, traits=Trait.TERMINATOR)
meaning("reduce.return", PURE, traits=Trait.TERMINATOR)
# fmt: on
