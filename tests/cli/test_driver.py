import re

import pytest

TWO_CHUNKS = "func.func @a() { return }\n// -----\nfunc.func @b() { return }\n"


def test_markers_can_be_chosen(run):
    text = TWO_CHUNKS.replace("-----", "(cut)")
    out = run("in.mlir", "--split-input-file=// (cut)", "--output-split-marker", "// next", text=text).out
    assert re.findall(r"module|@\w|//.*", out) == ["module", "@a", "// next", "module", "@b"]


def test_input_is_split_only_on_request(run):
    assert run("in.mlir", text=TWO_CHUNKS).out.count("module") == 1


def test_dumps_surround_each_pass_and_can_be_read_back(run):
    err = run("in.mlir", "--tag", "--tag=text=y", "--mlir-print-ir-before-all", "--mlir-print-ir-after-all").err
    assert err.startswith("// -----// IR Dump Before Tag (tag) //----- //\nmodule {\n")
    seen = re.findall(r'Before|After|"\w+"', err)
    assert seen == ["Before", "After", '"x"', "Before", '"x"', "After", '"xy"']
    assert run("in.mlir", "--split-input-file", text=err).out.count("@victim") == 4


def test_statistics_are_kept_for_each_pass_and_summed_over_chunks(run):
    err = run("in.mlir", "--split-input-file", "--tag", "--tag", "--mlir-pass-statistics", text=TWO_CHUNKS).err
    assert err.endswith("===\n" + "tag\n  (S) 2 functions tagged\n" * 2)


def test_timing_has_a_row_for_each_stage(run):
    err = run("in.mlir", "--tag", "--mlir-timing").err
    assert re.findall(r"%\)  (\w+)", err) == ["Parser", "Verifier", "Tag", "Output", "Rest", "Total"]


def test_remarks_come_on_request_and_are_no_failure(run):
    assert run("in.mlir", "--tag").err == ""
    succeeded, _, err = run("in.mlir", "--tag", "--explain")
    assert succeeded
    assert err == "in.mlir:1:1: remark: tagged\nfunc.func @victim() {\n^\nnote: a hint\n"


@pytest.mark.parametrize(("flags", "blamed"), [([], "misbehave"), (["--verify-each=false"], "tag")])
def test_invalid_ir_is_never_printed(run, flags, blamed):
    succeeded, out, err = run("in.mlir", "--misbehave=how=invalid", "--tag", *flags)
    assert (succeeded, out) == (False, "")
    assert f"in.mlir:1:1: error: internal error: pass '{blamed}' left invalid IR in @victim" in err


def test_unknown_syntax_is_an_error_or_on_request_a_warning(run):
    text = "%c = arith.constant of the future : i32\n"
    refused = run("in.mlir", text=text)
    assert not refused.succeeded
    assert "--allow-unknown-syntax" in refused.err
    succeeded, out, err = run("in.mlir", "--allow-unknown-syntax")
    assert succeeded
    assert text in out
    assert re.match(r"in\.mlir:1:\d+: warning: ", err)


def test_local_scope_and_debuginfo(run):
    text = '!t = i32\nfunc.func private @f(!t) loc("model.py":3:4)\n'
    assert "model.py" not in run("in.mlir", text=text).out
    out = run("in.mlir", "--mlir-print-local-scope", "--mlir-print-debuginfo").out
    assert 'func.func private @f(i32) loc("model.py":3:4)' in out


def test_chunks_share_the_limits_of_their_file(run):
    results = "%a:65536 = my.op\n"
    aliases = '#a0 = ["' + "x" * 100 + '"]\n' + "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(12))
    expanding = aliases + '"my.op"() {a = #a12} : () -> ()\n'
    flags = "in.mlir", "--split-input-file", "--mlir-print-local-scope", "-o", "out.mlir"
    for chunk, complaint in (results, "more results than characters"), (expanding, "aliases expand to"):
        assert run(*flags, text=chunk).succeeded
        assert complaint in run(*flags, text="// -----\n".join([chunk] * 200)).err
