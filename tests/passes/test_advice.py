"""The TOML that `--explain` suggests loads, and fits the program that it was suggested for."""

import re

PROGRAM = r"""
func.func private @"a \"b\"\09"(memref<4xf32>)
func.func private @"@at"(memref<4xf32>)
func.func private @"star.*"(memref<4xf32>)
func.func private @"\FF"(memref<4xf32>)
func.func @f() {
  CALLS
  "acme.make"() : () -> ()
  %made = "acme.make"() : () -> memref<4xf32>
  "acme.other"() : () -> ()
  memref.dealloc %made : memref<4xf32>
  return
}"""
USERS = ['"no_dot"', '"acme.a b"', '"acme.*"', '"acme.fine"']
USERS += [f"call @{name}" for name in re.findall(r'private @(".*")', PROGRAM)]


def test_suggestions_load(ir_opt_command, tmp_path):
    use = "%a{0} = memref.alloc() : !b\n{1}(%a{0}) : (!b) -> ()\nmemref.dealloc %a{0} : !b"
    text = "!b = memref<4xf32>\n" + PROGRAM.replace("CALLS", "\n".join(use.format(*each) for each in enumerate(USERS)))
    entries = {}
    for flag in "--optimize-allocation-liveness", "--optimize-allocation-liveness=conservative=true":
        said = ir_opt_command(flag, "--explain", stdin=text).stderr
        entries |= dict(re.findall(r"^(\[\w+\..*\])\n((?:\w+ = .*\n)+)", said, re.MULTILINE))
    assert len(entries) == 3
    (tmp_path / "ops.toml").write_text("".join(f"{head}\n{keys}" for head, keys in entries.items()))
    result = ir_opt_command("--load-ops", tmp_path / "ops.toml", "--optimize-allocation-liveness", stdin=text)
    assert (result.returncode, result.stderr) == (0, "")
