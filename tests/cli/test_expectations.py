import subprocess

import pytest

UNDECLARED = "func.func @f() -> i32 {{\n{}\n  return %x : i32 {}\n{}\n}}\n"
REDEFINED = "func.func private @f() {}\nfunc.func private @f() // expected-error {{{{redefinition of symbol}}}}\n"

CASES = {
    "same line": (UNDECLARED.format("", "// expected-error {{undeclared SSA}}", ""), None),
    "next line": (UNDECLARED.format("// expected-error @+1 {{undeclared}}", "", ""), None),
    "no blanks": (UNDECLARED.format("// expected-error@+1{{undeclared}}", "", ""), None),
    "previous line": (UNDECLARED.format("", "", "// expected-error @-1 {{undeclared}}"), None),
    "below": (UNDECLARED.format("// expected-error @below {{undeclared}}", "", ""), None),
    "above": (UNDECLARED.format("", "", "// expected-error @above {{undeclared}}"), None),
    "regex": (UNDECLARED.format("", "// expected-error-re {{use of {{[a-z]+}} SSA}}", ""), None),
    "note": (REDEFINED.format("// expected-note {{existing symbol}}"), None),
    "missing note": (REDEFINED.format(""), "1:1: error: unexpected note: see existing symbol definition here"),
    "text is no regex": (UNDECLARED.format("", "// expected-error {{use.*SSA}}", ""), '"use.*SSA" was not produced'),
    "wrong line": (UNDECLARED.format("// expected-error {{undeclared}}", "", ""), "unexpected error: use of undecl"),
    "not produced": ("// expected-warning {{trouble}}\n", '1:4: error: expected warning "trouble" was not produced'),
    "wrong severity": (
        UNDECLARED.format("", "// expected-remark {{undeclared}}", ""),
        "'error' diagnostic emitted when expecting a 'remark'",
    ),
    "unknown class": ("// expected-error-re {{a {{[[:word:]]}} b}}\n", "invalid regex: invalid character class"),
    "bad regex": ("// expected-error-re {{a {{(}} b}}\n", "invalid regex"),
}
# Whether each matches the word "undeclared".
POSIX = {
    "[[:alpha:]]+": True,
    "[[:digit:][:upper:]]+": False,
    "[^[:space:][:punct:]]{10}(x|y)?": True,
    "[[:<:]]undeclared[[:>:]]": True,
    "un[[:<:]]declared": False,
    "[[.u.]][[=n=]]declared": True,
    "[]a-z]+": True,
    r"[\a-z]+": True,
    r"u\nd\eclared": True,
}
CASES |= {
    regex: (
        UNDECLARED.format("", "// expected-error-re {{of {{" + regex + "}} SSA}}", ""),
        None if matches else "was not produced",
    )
    for regex, matches in POSIX.items()
}


@pytest.mark.parametrize("case", CASES)
def test_verdict(run, case):
    text, complaint = CASES[case]
    succeeded, _, err = run("in.mlir", "--verify-diagnostics", text=text)
    assert succeeded == (complaint is None)
    assert complaint in err if complaint else err == ""


@pytest.mark.usefixtures("mlir_opt")
@pytest.mark.parametrize("case", CASES)
def test_mlir_opt_gives_the_same_verdict(case):
    text, complaint = CASES[case]
    result = subprocess.run(["mlir-opt-22", "--verify-diagnostics"], input=text, capture_output=True, text=True)
    assert (result.returncode == 0) == (complaint is None)
    assert (complaint or "") in result.stderr


@pytest.mark.parametrize("regex", [r"\w+", r"[\w.]+", r"\S+?"])
def test_pythons_shorthands_work_too(run, regex):
    text = UNDECLARED.format("", "// expected-error-re {{of {{" + regex + "}} SSA}}", "")
    assert run("in.mlir", "--verify-diagnostics", text=text).succeeded


def test_above_and_below_skip_other_expectations(run):
    below, above = "// expected-remark @below {{tagged}}\n", "// expected-remark @above {{tagged}}\n"
    text = below * 2 + "func.func @f() { return }\n" + above * 2
    assert run("in.mlir", "--verify-diagnostics", "--explain", *["--tag"] * 4, text=text).err == ""


def test_lines_count_through_chunks_and_each_chunk_is_checked(run):
    good = CASES["next line"][0]
    outcome = run("in.mlir", "--verify-diagnostics", "--split-input-file", text="// -----\n".join([good, good, "oops"]))
    assert not outcome.succeeded
    assert [line.split(" unexpected")[0] for line in outcome.err.splitlines() if "error" in line] == [
        "in.mlir:13:1: error:"
    ]


def test_only_expected_ignores_the_rest(run):
    flags = ["in.mlir", "--tag", "--explain"]
    assert "unexpected remark: tagged" in run(*flags, "--verify-diagnostics").err
    assert run(*flags, "--verify-diagnostics=only-expected").succeeded


def test_an_internal_error_is_never_ignored(run):
    outcome = run("in.mlir", "--misbehave=how=crash", "--verify-diagnostics=only-expected")
    assert not outcome.succeeded
    assert "internal error" in outcome.err
