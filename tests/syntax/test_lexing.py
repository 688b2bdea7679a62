"""Where tokens end and what parts them: mlir-opt is the judge."""

import pytest
from syntax.reading import reprinted

from ir_opt import MLIRError
from ir_opt.syntax.decoding import decode

SPACED = [
    '"t.a"()_: () -> ()\n_"t.b"() : () -> ()',
    "func.func private @f(memref<4_x_f32>)_\nfunc.func private @g()",
    "%a = ub.poison : i32\n_%b = ub.poison_: i32",
]
GAPPED = [
    '"t.a"() {a = tensor<4~x~?~x~f32>, b = vector<[~4~]~x~2xi1>} : () -> ()',
    '"t.a"() {a = @a~:~:~@b} : () -> ()',
    '"t.a"() {a = affine_set<(i) : (i >~= 0, i =~= 4)>} : () -> ()',
    '%r:2 = "t.a"() : () -> (i1, i2)\n"t.b"(%r~#1) : (i2) -> ()\n%s = arith.addi %r~#1, %r~#1 : i2',
    "func.func @f(%i: index) {\nscf.index_switch %i case -~1 { scf.yield } default { }\nreturn }",
]
"""What is one token to us and several to MLIR."""
BODIES = ["a // b", "a=", "a->b", "a<=b>", '">"', "a // (b)\n c", "a<=b", "a >= b", "(a => b)", "[a > b]", "a-"]
TEXTS = [
    *(text.replace("_", space) for text in SPACED for space in " \t\r\0\f\v\x1c\xa0"),
    *(f'"t.a"() {{a = {sigil}t.x<{body}>}} : () -> ()' for body in BODIES for sigil in "#!"),
    '"t.a"() {a = "x\ry\0z"} : () -> () // "\r"t.b"() : () -> ()',
    '"t.a"() {a = !llvm.struct<(i32, // the size\n i8)>} : () -> ()',
    *(text.replace("~", gap) for text in GAPPED for gap in ("", " ", "\n", " // 7x> #9\n ")),
    '%r:0x2 = "t.a"() : () -> (i1, i2)\n"t.b"(%r#01, %r#00) : (i2, i1) -> ()',
    '%c = arith.constant 0 : i1 %r:0x2 = "t.a"() : () -> (i1, i2)',
    '"t.a"() <{}> : () -> ()',
]


@pytest.mark.parametrize("text", TEXTS)
def test_text_is_read_just_if_mlir_opt_reads_it(text, mlir_opt):
    try:
        meaning = mlir_opt(text, "--allow-unregistered-dialect")
    except AssertionError:
        with pytest.raises(MLIRError):
            reprinted(decode(text, "input.mlir"))
    else:
        assert mlir_opt(reprinted(decode(text, "input.mlir")), "--allow-unregistered-dialect") == meaning


def test_a_character_that_only_looks_like_a_space_is_named():
    with pytest.raises(MLIRError, match=r"unexpected character U\+00A0"):
        reprinted("acme.op\xa0fast")
