"""What is read by a shortcut must be what Lark reads, and what is said of a fault must be the same."""

import tracemalloc

import pytest
from syntax.reading import in_function, read, reprinted

from ir_opt import Attribute, Location, MLIRError, Module, Type
from ir_opt.syntax import decoding, names, tables
from ir_opt.syntax.printer import PrintOptions, print_pieces

LOCATIONS = [
    "unknown",
    '"a.py":{n}:2',
    '"a.py":{n}:2 to :9',
    '"a.py":{n}:2 to 70:9',
    '"a.py":{n}',
    '"a.py" : {n} : 2',
    '"a\\22.py":{n}:2',
    '"50%of (x{n}"',
    '"name"("a.py":{n}:2)',
    'callsite("a.py":{n}:2 at "b.py":3:{n})',
    'fused["a.py":{n}:2, unknown, "unknown"]',
    'fused<"why">["a.py":{n}:2]',
    '"outer"(callsite("f"("a.py":{n}:2) at "g"("b.py":3:4)))',
]


def ops_named(module, name):
    return [op for op in module.operation.walk() if op.name == name]


@pytest.mark.parametrize("form", LOCATIONS)
@pytest.mark.parametrize("place", ["inline", "above", "below"])
def test_ops_that_differ_in_location_share_a_prototype(form, place):
    written = [f"loc({form.format(n=n)})" for n in range(1, 4)]
    uses = written if place == "inline" else [f"loc(#l{n})" for n in range(3)]
    aliases = "".join(f"#l{n} = {text}\n" for n, text in enumerate(written))
    function = in_function("\n".join(f"%v{n} = arith.addi %x, %x : i32 {use}" for n, use in enumerate(uses)))
    text = {"inline": function, "above": aliases + function, "below": function + aliases}[place]
    ops = ops_named(read(text), "arith.addi")
    assert ops[0].prototype is ops[1].prototype is ops[2].prototype
    printed = [line for line in reprinted(text, debuginfo=True, local_scope=True).splitlines() if "addi" in line]
    for op, line, expected in zip(ops, printed, map(Location.parse, written), strict=True):
        assert list(op.location.file_positions()) == list(expected.file_positions())
        assert line.endswith(f"i32 loc({expected})")


def test_each_argument_keeps_its_own_location():
    op = '"a.b"() ({{\n^bb0(%a: i1 loc("a":{n}:1), %b: i1, %d: i1 loc("d":{n}:1)):\n"a.c"() : () -> ()\n}}) : () -> ()'
    module = read(in_function("\n".join(f'{op.format(n=n)} loc("op":{n}:1)' for n in range(3))))
    for n, found in enumerate(ops_named(module, "a.b")):
        locations = [argument.location for argument in found.regions[0].blocks[0].arguments]
        assert [*map(str, locations), str(found.location)] == [f'"a":{n}:1', "None", f'"d":{n}:1', f'"op":{n}:1']


@pytest.mark.parametrize(
    "line",
    [
        '"a.b"() {{a = loc("f":{n}:1)}} : () -> ()',
        '"a.b"() {{a = " loc(#n{n})"}} : () -> ()',
        'a.b loc("f":{n}:1) more',
        "a.b loc(keyword{n})",
    ],
)
@pytest.mark.parametrize("ending", ["", " loc(unknown)", " loc( unknown)", " // loc(#nowhere)"])
def test_what_only_looks_like_a_location_stays(line, ending):
    lines = [line.format(n=n) for n in (1, 2, 1)]
    output = reprinted(in_function("\n".join(text + ending for text in lines)))
    assert [text.strip() for text in output.splitlines() if "a.b" in text] == lines


@pytest.mark.parametrize(
    ("location", "message"),
    [("#nowhere", "3:37: error: operation location alias was never defined"), ("7", "3:37: error: expected location")],
)
def test_a_faulty_location_on_a_known_shape(location, message):
    with pytest.raises(MLIRError, match=message):
        read(
            in_function(
                f"%a0 = arith.addi %x, %x : i32   loc(unknown)\n%a1 = arith.addi %x, %x : i32   loc({location})"
            )
        )


@pytest.mark.parametrize(
    "form",
    [
        "memref<{n}x?x4xf32>",
        "memref<8xf32, strided<[{n}], offset: {n}>>",
        "memref<8xf32, strided<[-{n}], offset: 0x{n}>, {n}>",
        "memref<{n} x 4 x i8>",
        "vector<[{n}]x{n}xi1>",
        'tensor<{n}xf32, "{n}">',
        "tensor<{n}xf32, #a.b<{n}>>",
        "tensor<1xf32, {n}.5>",
        "i{n}",
    ],
)
def test_types_that_differ_in_numbers(form):
    texts = [form.format(n=n) for n in [*range(1, 20), 0]]
    module = read(
        in_function("\n".join(f"%v{n} = builtin.unrealized_conversion_cast to {t}" for n, t in enumerate(texts)))
    )
    found = [op.result.type for op in ops_named(module, "builtin.unrealized_conversion_cast")]
    for type, expected in zip(found, map(Type.parse, texts), strict=True):
        assert (type, getattr(type, "shape", None)) == (expected, getattr(expected, "shape", None))


@pytest.mark.parametrize("form", ["{n} : index", "-{n} : i8", "0x{n} : i32", "{n}.25e-{n} : f32"])
def test_constants_that_differ_in_numbers(form):
    texts = [form.format(n=n) for n in range(20)]
    module = read(in_function("\n".join(f"%v{n} = arith.constant {text}" for n, text in enumerate(texts))))
    assert [op.attributes["value"] for op in ops_named(module, "arith.constant")] == [*map(Attribute.parse, texts)]


def test_lark_parses_few_of_many_numbers_and_words_their_faults(monkeypatch):
    rules = []
    start = tables.Parser.start
    monkeypatch.setattr(tables.Parser, "start", lambda self, rule: rules.append(rule) or start(self, rule))
    with pytest.raises(MLIRError, match="258:24: error: integer constant out of range"):
        read(in_function("\n".join(f"%v{n} = arith.constant {n} : i8" for n in range(300))))
    assert 2 < len(rules) < 20


@pytest.mark.parametrize("ending", [":", "->"])
def test_a_location_after_an_empty_list_of_types_is_the_ops(ending):
    text = in_function("\n".join(f'a.b {ending} loc("f":{n}:1)' for n in range(2)))
    assert [str(op.location) for op in ops_named(read(text), "a.b")] == ['"f":0:1', '"f":1:1']
    assert "loc" not in reprinted(text)


@pytest.mark.parametrize("later", ["memref.dealloc", "}\n}", "return\n}\n#a = [", "a.b {\n%"])
def test_the_first_fault_is_reported(later):
    with pytest.raises(MLIRError, match=":2:16: error: use of value '%x' expects different type"):
        read(in_function(f"memref.dealloc %x : memref<4xf32>\n{later}"))


def test_an_undefined_block_is_reported_before_a_header_is_judged():
    with pytest.raises(MLIRError, match=":5:7: error: reference to an undefined block"):
        read(in_function("a.b %new {\n}\ncf.br ^a ^a:\ncf.br ^gone\n^b:"))


def test_a_fault_is_not_put_at_a_name_in_a_string_or_comment():
    with pytest.raises(MLIRError, match=":3:1: error: use of undeclared SSA value name"):
        read(in_function('a.b "%gone" %x, // %gone\n%gone'))


@pytest.mark.parametrize("place", ['"a.b"() {{a = {}}} : () -> ()', '#a = {}\n"a.b"() {{a = #a}} : () -> ()'])
def test_a_weight_stays_in_the_input_text(place):
    weight = f'dense<"0x{"0123ABCD" * 50_000}"> : tensor<50000xi32>'
    text = place.format(weight)
    reprinted(text)  # The first run compiles patterns and loads the tables.
    tracemalloc.start()
    module = read(text)
    pieces = print_pieces(module, PrintOptions())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert weight in "".join(piece[:7] + piece[7:] for piece in pieces)
    assert weight in reprinted(text, local_scope=True)
    assert str(module.body.first.attributes["a"]) == weight
    assert peak < len(weight) / 2


def test_printing_each_op_names_the_function_once(monkeypatch):
    module = Module.parse(in_function("\n".join(f"%v{n} = arith.constant {n} : i8" for n in range(50))))
    namers = []
    monkeypatch.setattr(names, "_Namer", lambda *a, namer=names._Namer: namers.append(a) or namer(*a))
    ops = ops_named(module, "arith.constant")
    assert [str(op) for op in ops] == [f"%v{n} = arith.constant {n} : i8" for n in range(50)]
    assert len(namers) == 1
    copy = ops[0].clone()
    copy.move_after(ops[0])
    assert str(copy) == "%v0_0 = arith.constant 0 : i8"


def test_a_large_text_stays_narrow_and_means_the_same(monkeypatch):
    data = "\ufeff" + in_function('// \U0001f600 é "\n"a.b"() {a = "// \\\\\U0001f600 é"} : () -> () // \u4e2d')
    expected = reprinted(decoding.decode(data.encode(), "f"))
    monkeypatch.setattr(decoding, "_LARGE", 0)
    monkeypatch.setattr(decoding, "_PIECE", 10)
    text = decoding.decode(data.encode(), "f")
    assert max(text) == "é"
    assert reprinted(text) == expected
    assert "\u4e2d" in decoding.decode("// expected-error {{\u4e2d}}".encode(), "f")
