"""The cf dialect."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import count

from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.attributes import Attribute, ElementsAttr, IntegerArrayAttr, StringAttr
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Branch, Selector
from ir_opt.ir.interfaces.control import Asserts
from ir_opt.ir.interfaces.evaluation import ManyWay, TwoWay
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Prototype
from ir_opt.ir.term import Term
from ir_opt.ir.types import I32, Type, VectorType
from ir_opt.syntax.codecs import OPTIONAL, Codec, Integers, Text
from ir_opt.syntax.formats import Format
from ir_opt.syntax.reader import OpReader
from ir_opt.syntax.writer import OpWriter, Unprintable

_SEGMENTS = "case_operand_segments"


def _read_switch(r: OpReader) -> None:
    cursor = r.cursor
    r.operands["flag"] = [cursor.value()]
    cursor.expect(":")
    r.types["flag"] = [cursor.type()]
    for token in ",", "[", "default", ":":
        cursor.expect(token)
    r.successor("default")
    cases, sizes = [], []
    holes: list[int] = []
    types: list[Type] = []
    while cursor.accept(","):
        cases.append(cursor.integer())
        cursor.expect(":")
        r.successor("cases")
        sizes.append(len(r.operands["cases"]))
        holes += r.operands["cases"]
        types += r.types["cases"]
    cursor.expect("]")
    r.operands["cases"], r.types["cases"] = holes, types
    r.attributes[_SEGMENTS] = IntegerArrayAttr(sizes, I32)
    if cases:
        vector = VectorType([len(cases)], r.types["flag"][0], [False])
        r.attributes["case_values"] = ElementsAttr(Term(f"dense<{cases}>"), vector)
    r.dictionary()


def _written_cases(switch: Prototype) -> list[str]:
    values = switch.attributes.get("case_values")
    return re.findall(r"-?\w+", str(values.literal))[1:] if isinstance(values, ElementsAttr) else []


def _cases(switch: Operation) -> list[int] | None:
    cases = _written_cases(switch.prototype)
    is_plain = len(cases) == len(switch.successors) - 1 and all(re.fullmatch(r"-?\d{1,18}", case) for case in cases)
    return [int(case) for case in cases] if is_plain else None


def _write_switch(w: OpWriter) -> None:
    values: Attribute | None = w.prototype.attributes.get("case_values")
    cases = _written_cases(w.prototype)
    spans = _case_spans(w.prototype)
    if len(cases) != len(spans) or '"' in str(values):
        raise Unprintable
    w.space()
    w.typed_values("flag")
    w.write(", [\n  default: ")
    w.successor(0, w.prototype.groups["default"])
    for number, (case, span) in enumerate(zip(cases, spans, strict=True), 1):
        w.write(f",\n  {case}: ")
        w.successor(number, span)
    w.write("\n]" if cases else "]")
    w.dictionary(["case_values", _SEGMENTS])


def _case_spans(switch: Prototype) -> list[range]:
    return [_case_span(switch, n) for n in range(len(switch.attribute(_SEGMENTS, IntegerArrayAttr).values))]


def _case_span(switch: Prototype, case: int) -> range:
    """Which operands go to that case's block."""
    span = switch.attribute(_SEGMENTS, IntegerArrayAttr).segments[case]
    return switch.groups["cases"][span.start : span.stop]


def _check_switch(switch: Prototype) -> str | None:
    sizes = switch.attribute(_SEGMENTS, IntegerArrayAttr).values
    fits = sum(sizes) == len(switch.groups["cases"]) and min(sizes, default=0) >= 0
    return None if fits else f"'{_SEGMENTS}' does not match the operands of the cases"


class _SwitchArguments:
    """As many selectors as the switch has successors."""

    def __iter__(self) -> Iterator[Selector]:
        yield "default"
        yield from (partial(self._of_case, case) for case in count())

    @staticmethod
    def _of_case(case: int, switch: Operation) -> range:
        if case >= len(switch.prototype.attribute(_SEGMENTS, IntegerArrayAttr).values):
            raise switch.error(f"has more successors than '{_SEGMENTS}' has entries")
        return _case_span(switch.prototype, case)


_SWITCH = Format("$flag : type($flag), [default: successor, n: successor, ...] attrs", _read_switch, _write_switch)

op = Dialect("cf").op

# fmt: off
op("assert", "condition: i1", "$condition, $msg attrs", PURE, Asserts(), properties={"msg": Text(StringAttr)})
op("br", "arguments*", "successor($arguments) attrs", PURE, Branch(["arguments"]),
   traits=Trait.TERMINATOR, successors=1)
op("cond_br", "condition: i1, if_true*, if_false*",
   "$condition{ weights($branch_weights)}, successor($if_true), successor($if_false) attrs",
   PURE, Branch(["if_true", "if_false"]), TwoWay(), properties={"branch_weights": Integers(I32, required=False)},
   traits=Trait.TERMINATOR, successors=2)
op("switch", "flag: integer, default*, cases*", _SWITCH, PURE, Branch(_SwitchArguments()), ManyWay(_cases),
   properties={"case_values": OPTIONAL, _SEGMENTS: Codec(IntegerArrayAttr)}, traits=Trait.TERMINATOR,
   successors=None, check=_check_switch)
# fmt: on
