"""Seeded Hypothesis tests. `IR_OPT_EXAMPLES=20000 pytest tests/syntax/test_generated.py` runs them at length."""

import os
import re

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from syntax.reading import chunks, read, reprinted

from ir_opt import Attribute, MLIRError
from ir_opt.syntax.printer import PrintOptions, printed

seeded = settings(
    max_examples=int(os.environ.get("IR_OPT_EXAMPLES", 150)),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

SAMPLES = chunks("Inputs/typed.mlir")
TOKEN = re.compile(r'[%^@#!]?[\w$.]+|"[^"\n]*"|\s+|.')
INTRUDERS = [*'{}()[]<>,:="%^@#!?*-\\\n\0é', "->", "//", "{-#", "#-}", "loc", "0x", "9" * 30, "\udcff", "²", "٣"]


def listed(items, **sizes):
    return st.lists(items, max_size=3, **sizes).map(", ".join)


scalars = st.sampled_from(["i1", "ui8", "i64", "index", "bf16", "f32", "f8E5M2", "complex<f32>", "!a.b<x -> [y]>"])
shapes = st.lists(st.sampled_from(["0x", "1x", "17 x ", "?x"]), max_size=3).map("".join)
types = st.recursive(
    scalars | st.builds("{}<{}{}>".format, st.sampled_from(["memref", "tensor"]), shapes, scalars),
    lambda inner: (
        listed(inner).map("tuple<{}>".format) | st.builds("({}) -> ({})".format, listed(inner), listed(inner))
    ),
    max_leaves=4,
)
strings = st.binary(max_size=6).map(lambda raw: '"' + "".join(f"\\{byte:02x}" for byte in raw) + '"')
floats = st.floats(allow_nan=False, allow_infinity=False).map("{:.17e}".format)
attributes = st.recursive(
    st.one_of(
        types,
        strings,
        strings.map("@{}".format),
        st.integers(-(2**63), 2**63 - 1).map(str),
        st.builds("{} : {}".format, floats, st.sampled_from(["f16", "bf16", "f32", "f64"])),
        floats.map("dense<[{0}, {0}]> : tensor<2xf32>".format),
        st.sampled_from(["unit", "true", "affine_map<(i)[n] -> (i * 2 + n)>", '#a.b<"%x }">', 'loc("f":1:2)']),
    ),
    lambda inner: listed(inner).map("[{}]".format) | inner.map("{{key = {}}}".format),
    max_leaves=4,
)
STATEMENTS = [
    "{new} = arith.addi {a}, {b} : index",
    "{new} = arith.addi {a},\n{b} {{note = {attribute}}} : index",
    '{new} = "a.generic"({a}, {b}) <{{p = {attribute}}}> : (index, index) -> index',
    "{new} = a.opaque {a}[{b}] {{note = {attribute}}} : index",
    "a.opaque {a},\n{b} // not %this",
    'a.opaque "50%v0" {a}, {b}',
    "scf.for {inner} = {a} to {b} step {a} {{\n{body}}}",
    "a.loop {inner} = {a} to {b} {{\n{body}}}",
    '"a.region"({a}) ({{\n^bb0({inner}: index):\n{body}}}) : (index) -> ()',
]


@st.composite
def bodies(draw, names=("%v0",), depth=0):
    """Text, and the operands of each op that has any, by name and in order."""
    text, uses = "", []
    for _ in range(draw(st.integers(0, 6 - 2 * depth))):
        statement = draw(st.sampled_from(STATEMENTS))
        a, b, new = draw(st.sampled_from(names)), draw(st.sampled_from(names)), f"%v{len(names)}"
        body, inner_uses = draw(bodies((*names, new), depth + 1)) if "{body}" in statement else ("", [])
        attribute = draw(attributes) if "{attribute}" in statement else ""
        text += statement.format(new=new, inner=new, a=a, b=b, body=body, attribute=attribute) + "\n"
        uses += [[{"a": a, "b": b}[field] for field in re.findall(r"\{([ab])\}", statement)], *inner_uses]
        names += (new,) if "{new}" in statement else ()
    return text, uses


@st.composite
def mutants(draw):
    text = draw(st.sampled_from(SAMPLES))
    tokens = TOKEN.findall(text)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(tokens)))
        source = draw(st.sampled_from([INTRUDERS, tokens or INTRUDERS, TOKEN.findall(draw(st.sampled_from(SAMPLES)))]))
        taken = draw(st.integers(0, len(source) - 1))
        tokens[start : start + draw(st.integers(0, 3))] = source[taken : taken + draw(st.integers(0, 3))]
    return "".join(tokens)


def expect_a_result_or_a_located_error(text, **options):
    try:
        module = read(text, **options)
    except MLIRError as error:
        assert re.match(r"input\.mlir:\d+:\d+: error: ", str(error)), text
    else:
        read(printed(module, PrintOptions()), **options)
        printed(module, PrintOptions(generic=True, debuginfo=True))


@seeded
@given(attributes)
def test_an_attribute_reads_back_as_itself(text):
    attribute = Attribute.parse(text)
    assert Attribute.parse(str(attribute)) == attribute


@seeded
@given(bodies())
def test_parse_print_parse_is_stable_and_loses_no_use(program):
    body, uses = program
    text = f"func.func @f(%v0: index) {{\n{body}return\n}}"
    output = reprinted(text)
    assert reprinted(output) == output
    for module in read(text), read(output):
        assert [[value.name for value in op.operands] for op in module.operation.walk() if op.operands] == uses


@seeded
@given(st.sampled_from(SAMPLES), st.floats(0, 1))
def test_a_truncated_file_gives_a_result_or_a_located_error(text, share):
    expect_a_result_or_a_located_error(text[: int(share * len(text))])


@seeded
@given(mutants(), st.booleans())
def test_a_mutated_file_gives_a_result_or_a_located_error(text, allow_unknown_syntax):
    expect_a_result_or_a_located_error(text, allow_unknown_syntax=allow_unknown_syntax)
