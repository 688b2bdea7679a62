import subprocess
import sys

SCRIPT = """
import sys
from ir_opt.cli.deferral import defer_imports
defer_imports()
import ir_opt
ir_opt.Module.parse("func.func private @f(i1)")
print("lark.lark" in sys.modules)
from lark import Lark
print(Lark('start: "a"', parser="lalr").parse("a").data)
"""


def test_lark_is_imported_in_part_and_is_whole_for_a_plugin():
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).split() == ["False", "start"]
