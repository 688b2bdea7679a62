import gc
import sys
import weakref

import pytest
from syntax.reading import in_function, read, reprinted

from ir_opt import Attribute, MLIRError, Module, Type
from ir_opt.ir import definitions

NESTED_TERMS = {
    "tuple": ("tuple<", "i32", ">"),
    "memref": ("memref<", "i32", ">"),
    "function": ("(", "i32", ") -> ()"),
    "array": ("[", "1", "]"),
    "dictionary": ("{a = ", "1", "}"),
    "dialect": ("#a.b<", "1", ">"),
}
NESTED_REGIONS = {
    "formatted": ("scf.if %c {\n", "}\n"),
    "generic": ('"a.b"() ({\n', "}) : () -> ()\n"),
    "opaque": ("a.b %c {\n", "}\n"),
}


def nested(parts, depth):
    return parts[0] * depth + "".join(parts[1:-1]) + parts[-1] * depth


def chain(sigil, first, link, length):
    links = (f"{sigil}a{n + 1} = {link.format(f'{sigil}a{n}')}\n" for n in range(length))
    return f"{sigil}a0 = {first}\n{''.join(links)}"


@pytest.mark.parametrize("kind", NESTED_REGIONS)
def test_regions_nest_200_deep_at_the_default_recursion_limit(kind):
    limit = sys.getrecursionlimit()
    text = str(Module.parse(in_function(nested(NESTED_REGIONS[kind], 200))))
    assert text.count("{") == 202
    assert str(Module.parse(text)) == text
    assert sys.getrecursionlimit() == limit


@pytest.mark.parametrize("kind", NESTED_TERMS)
def test_types_and_attributes_nest_200_deep(kind):
    text = nested(NESTED_TERMS[kind], 200)
    attribute = Attribute.parse(text)
    assert Attribute.parse(str(attribute)) == attribute
    assert str(attribute) in str(Module.parse(f'"a.b"() {{a = {text}}} : () -> ()'))


def test_deep_types_that_differ_get_an_error():
    a, b = (f"{'tuple<' * 200}{core}{'>' * 200}" for core in ("i32", "f32"))
    with pytest.raises(MLIRError, match="expects different type"):
        Module.parse(f"func.func @f(%a: {a}) -> {b} {{ return %a : {b} }}")


def test_locations_nest_200_deep():
    location = f"loc({'callsite(' * 200}unknown{' at unknown)' * 200})"
    assert location in reprinted(f'"a.b"() : () -> () {location}', debuginfo=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *(pytest.param(in_function(nested(p, 5000)), "nest at most", id=k) for k, p in NESTED_REGIONS.items()),
        *(
            pytest.param(f"#a = {nested(parts, 5000)}", "nest at most", id=kind)
            for kind, parts in NESTED_TERMS.items()
            if kind != "dialect"
        ),
        pytest.param("#a = " + "[" * 100_000, "nest at most", id="unclosed array"),
        pytest.param("#a = affine_map<() -> (" + "(" * 100_000, "nest at most", id="unclosed parentheses"),
        pytest.param(f"#a = affine_map<(i) -> ({'i + ' * 6000}1)>", "an affine expression has at most", id="sum"),
        pytest.param('#a = "' + "x\\n" * 100_000, "in string literal", id="unclosed string"),
        pytest.param("#a = #a.b" + "<" * 100_000, "unbalanced '<'", id="unclosed body"),
        pytest.param(f"#a = strided<[0x{'F' * 5000}]>", "at most 3500 digits", id="huge integer"),
        pytest.param(chain("!", "i1", "tuple<{0}, {0}>", 100), "expands to", id="type aliases"),
        pytest.param(
            chain("#", "1", "[{0}, {0}]", 100) + "!a = tensor<i1, #a100>\n!b = memref<!a>", "expands to", id="encoding"
        ),
    ],
)
def test_past_a_limit_comes_a_located_error(text, message):
    with pytest.raises(MLIRError, match=message) as caught:
        read(text)
    assert caught.value.diagnostic.position


@pytest.mark.parametrize(
    ("first", "link", "use"),
    [
        ("#a.file<1>", "#a.member<base = {0}>", "{a = #a3000} : () -> ()"),
        ("#a.file<1>", "#a.pair<{0}, {0}>", ": () -> () loc(fused<#a3000>[unknown])"),
        ("loc(unknown)", "loc(callsite({0} at {0}))", ": () -> () loc(#a3000)"),
    ],
)
def test_debug_info_has_no_limit_unless_it_is_written_out(first, link, use):
    aliases = chain("#", first, link, 3000)
    text = f'{aliases}"a.b"() {use}'
    assert reprinted(text, debuginfo=True).startswith(aliases)
    with pytest.raises(MLIRError, match="expands to") as caught:
        reprinted(text, debuginfo=True, local_scope=True)
    assert caught.value.diagnostic.position


@pytest.mark.parametrize("separator", [", ", ",\n", " ", " : 1,\n"])
def test_long_operand_lists(separator):
    """At this length a quadratic scan would take minutes."""
    function = read(in_function("a.b " + separator.join(["%x"] * 30_000))).body.first
    assert len(function.regions[0].blocks[0].first.operands) == 30_000


class WatchedAliases(dict):
    pass


@pytest.mark.usefixtures("no_collector")
@pytest.mark.parametrize(
    ("body", "is_valid"),
    [
        ("%a = memref.alloc() : memref<!used>", True),
        ("a.b {\nscf.if %c {\nmemref.dealloc %m\n}\n}", False),
        ("scf.if %c {\nmemref.dealloc %gone : memref<!used>\n}", False),
        ("a.b loc(\nscf.if %c {", False),
        ("%a = memref.alloc() : memref<4x!used", False),
    ],
)
def test_a_parse_does_not_keep_the_aliases_alive(body, is_valid):
    aliases = WatchedAliases({"!used": Type.parse("f32"), "!unused": Type.parse("tuple<i1>")})
    watched = [weakref.ref(aliases), weakref.ref(aliases["!unused"])]
    try:
        read(in_function(body), aliases=aliases)
    except MLIRError:
        assert not is_valid
    else:
        assert is_valid
    assert list(aliases) == ["!used", "!unused"]
    del aliases
    assert [reference() for reference in watched] == [None, None]


def test_nothing_global_grows_from_parse_to_parse():
    def parse_a_new_program(n):
        str(read(in_function(f"%a = memref.alloc() {{k{n}}} : memref<{n}xf32>\nd{n}.op{n} %a : !t{n}.t<{n}>")))

    def census():
        gc.collect()
        return len(gc.get_objects()), len(definitions.declared_names())

    parse_a_new_program(0)
    objects, names = census()
    for n in range(1, 200):
        parse_a_new_program(n)
    later_objects, later_names = census()
    assert later_names == names
    assert later_objects - objects < 100


@pytest.mark.parametrize("kind", NESTED_REGIONS)
@pytest.mark.parametrize("generic", [False, True])
def test_the_deepest_input_gives_output_that_reads_back(kind, generic):
    output = reprinted(in_function(nested(NESTED_REGIONS[kind], 255)), generic=generic)
    assert reprinted(output) == output
    too_deep = in_function(nested(NESTED_REGIONS[kind], 256))
    for text in too_deep, f"module {{\n{too_deep}}}":
        with pytest.raises(MLIRError, match="nest at most 256 deep"):
            read(text)


@pytest.mark.parametrize(
    "op",
    [
        "linalg.copy ins(%m : memref<4xf32>) outs(%m : memref<4xf32>)",
        "linalg.map { math.exp } ins(%m : memref<4xf32>) outs(%m : memref<4xf32>)",
    ],
)
def test_a_region_that_the_format_leaves_out_counts_towards_the_depth(op):
    def at_depth(depth):
        return in_function(nested(("scf.if %c {\n", f"{op}\n", "}\n"), depth - 1))

    output = reprinted(at_depth(255), generic=True)
    assert reprinted(output) == output
    with pytest.raises(MLIRError, match=":257:1: error: regions nest at most 256 deep"):
        read(at_depth(256))


def test_a_type_that_is_too_deep_for_the_generic_form_gets_a_located_error():
    text = in_function(f"%v = builtin.unrealized_conversion_cast to {nested(NESTED_TERMS['tuple'], 256)}")
    assert reprinted(reprinted(text)) == reprinted(text)
    with pytest.raises(MLIRError, match=":2:6: error: types and attributes nest at most 256 deep"):
        reprinted(text, generic=True)


@pytest.mark.parametrize("line", ["%a{0}:65536 = a.b", "%a{0}:65536 = a.b {0}"])
def test_results_are_limited_in_sum(line):
    with pytest.raises(MLIRError, match=r":4:1: error: a file has at most \d+ more results than characters"):
        read(in_function("\n".join(map(line.format, range(100)))))


@pytest.mark.parametrize(
    ("first", "link", "use"),
    [
        ('"text"', "[{0}, {0}]", '"a.b"() {a = #a16} : () -> ()'),
        ('loc("f":1:1)', "loc(fused[{0}, {0}])", '"a.b"() : () -> () loc(#a15)'),
    ],
)
def test_aliases_that_are_written_out_are_limited_in_sum(first, link, use):
    aliases = chain("#", first, link, 16)
    assert len(reprinted(aliases + in_function(use), local_scope=True, debuginfo=True)) > 400_000
    text = aliases + in_function(f"{use}\n" * 200)
    assert len(reprinted(text, debuginfo=True)) < 20_000
    with pytest.raises(MLIRError, match=r":\d+:1: error: in all, aliases expand to more than 64 times"):
        reprinted(text, local_scope=True, debuginfo=True)


def test_type_aliases_are_limited_in_sum():
    uses = (f'%v{n} = "a.b"() : () -> tuple<!a16, i{n}>' for n in range(200))
    with pytest.raises(MLIRError, match="in all, type aliases expand to more than 64 times"):
        read(chain("!", "i1", "tuple<{0}, {0}>", 16) + in_function("\n".join(uses)))
