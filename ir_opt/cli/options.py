"""The options of `ir-opt`. Each is a field of `Settings`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import click

from ir_opt import __version__
from ir_opt.cli.arguments import Option, OptionalValue, PassesCommand, Question, Switch
from ir_opt.cli.driver import Driver
from ir_opt.cli.settings import Settings
from ir_opt.cli.terminal import Terminal

_Function = Callable[..., Any]

_MARKER = "// -----"

_option = partial(click.option, cls=Option)


def _switch(flag: str, description: str, **settings: Any) -> Callable[[_Function], _Function]:
    return _option(flag, cls=Switch, help=description, **settings)


@click.command(cls=PassesCommand, add_help_option=False, context_settings={"max_content_width": 120})
@click.argument("input_file", metavar="[FILE]", default="-")
@_option("-o", "output_file", metavar="FILE", default="-", help="Write to FILE, and only if the run succeeds.")
@_option(
    "--pass-pipeline", "-p", metavar="TEXT", expose_value=False, help="Run 'builtin.module(func.func(PASS{a=1},PASS))'."
)
@_option("--load-ops", metavar="FILE.toml", multiple=True, help="Declare what your own ops do. Repeatable.")
@_switch("--allow-unknown-syntax", "Keep a known op as written, with a warning, if it does not fit its syntax.")
@_switch("--allow-unregistered-dialect", "Accepted, and not needed.", expose_value=False)
@_switch("--explain", "Print a remark on each thing that a pass did or could not do.")
@_option(
    "--memory-report",
    cls=OptionalValue,
    implied="",
    metavar="FILE.json",
    help="Report each function's peak memory before and after the passes, to stderr, or as JSON (- is stdout).",
)
@_option("--memory-plot", metavar="FILE", help="Draw live memory over program order, as .png, .svg or .pdf.")
@_option(
    "--max-peak",
    metavar="[SPACE=]SIZE",
    multiple=True,
    help="Fail if a function may need more than SIZE, as 4MiB, in a memory space after the passes. Repeatable.",
)
@_option(
    "--arg-shapes",
    metavar="[@NAME=]LIST",
    multiple=True,
    help="For dynamic sizes: each argument's shape or value, or _, as in 2x128x256,_,7. Repeatable.",
)
@_option(
    "--split-input-file",
    cls=OptionalValue,
    implied=_MARKER,
    metavar="MARKER",
    help=f"Cut the input at each MARKER ('{_MARKER}'), and process the chunks separately.",
)
@_option("--output-split-marker", metavar="MARKER", default=_MARKER, help="Put MARKER between output chunks.")
@_option(
    "--verify-diagnostics",
    cls=OptionalValue,
    implied="all",
    metavar="only-expected",
    type=click.Choice(["all", "only-expected", "true", "false", "1", "0"]),
    default="false",
    help="Check diagnostics against the input's expected-* comments.",
)
@_switch("--verify-each", "Verify after the last pass only.", default=True)
@_switch("--mlir-print-op-generic", "Print ops in generic form. Those of unknown syntax stay as written.")
@_switch("--mlir-print-debuginfo", "Print locations.")
@_switch("--mlir-print-local-scope", "Print types, attributes and locations in place of their aliases.")
@_switch("--mlir-print-ir-before-all", "Print the IR to stderr before each pass.")
@_switch("--mlir-print-ir-after-all", "Print the IR to stderr after each pass.")
@_switch("--mlir-timing", "Print the time that each stage took.")
@_switch("--mlir-pass-statistics", "Print what each pass counted.")
@_switch("--mlir-disable-threading", "Accepted, and not needed.", expose_value=False)
@_option("--version", cls=Question, answer=lambda ctx: f"ir-opt {__version__}", help="Show the version and exit.")
@_option("-h", "--help", cls=Question, answer=click.Context.get_help, help="Show this message and exit.")
@click.pass_obj
def command(terminal: Terminal, /, **settings: Any) -> bool:
    """Lowers the peak memory of bufferized MLIR.

    Reads FILE or standard input, runs the passes in the order given, and prints the result. Flags take one dash or two.
    A pass's options are written as --pass="a=1 b=2".
    """
    return Driver(Settings(**settings), terminal).run()
