"""Teaches click the command-line habits of LLVM's tools, and makes each pass a flag."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import click

from ir_opt.cli.outputs import blaming
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.passes.options import make_pass, parse_bool
from ir_opt.passes.pipeline import Step, parse_pipeline
from ir_opt.passes.registry import PASSES, suggestion


class Option(click.Option):
    """Its help is one line. Given that, click would import `inspect` to unindent it, which is slow."""

    def __init__(self, *names: Any, help: str, **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.help = help


class Question(Option):
    """A flag that prints its `answer` and ends the run. Click's own look for translations at every start."""

    def __init__(self, *names: Any, answer: Callable[[click.Context], str], **settings: Any) -> None:
        def reply(ctx: click.Context, option: click.Parameter, is_given: bool) -> None:
            if is_given:
                click.echo(answer(ctx))
                ctx.exit()

        super().__init__(*names, is_flag=True, is_eager=True, expose_value=False, callback=reply, **settings)


class OptionalValue(Option):
    """`--flag[=VALUE]`. Given bare it has the value `implied`, and never takes the next argument."""

    def __init__(self, *names: Any, implied: str, **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.implied = implied

    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        return f"{self.opts[0]}[={self.metavar}]", self.help or ""


class Switch(OptionalValue):
    """`--flag`, `--flag=true` or `--flag=false`."""

    def __init__(self, *names: Any, default: bool = False, **settings: Any) -> None:
        super().__init__(*names, implied="true", type=bool, default=default, **settings)

    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        return self.opts[0] + ("=false" if self.default else ""), self.help or ""


class PassesCommand(click.Command):
    """Its callback gets `steps`: the passes that flags and the option `pass_pipeline` name, in the order given."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {name.lstrip("-"): p for p in self.get_params(ctx) if isinstance(p, click.Option) for name in p.opts}
        for_click: list[str] = []
        files: list[str] = []
        steps: list[Step] = []
        remaining = iter(args)
        for argument in remaining:
            name, equals, value = argument.removeprefix("-").removeprefix("-").partition("=")
            if argument == "--":
                files += remaining
            elif argument == "-" or not argument.startswith("-"):
                files.append(argument)
            elif name not in options:
                if name not in PASSES:
                    hint = suggestion(f"--{name}", (f"--{known}" for known in (*options, *PASSES) if len(known) > 1))
                    raise MLIRError(f"unknown option '{argument.partition('=')[0]}'{hint or '; see ir-opt --help'}")
                steps.append(Step(make_pass(name, value)))
            elif options[name].name == "pass_pipeline":
                steps += parse_pipeline(value if equals else _next_value(argument, remaining))
            else:
                for_click += _spell_out(options[name], argument, value if equals else None, remaining)
        if len(files) > 1:
            raise MLIRError(f"expected one input file, but got {', '.join(map(repr, files))}{_missing_equals(args)}")
        with blaming("-"):  # --help and --version print here.
            super().parse_args(ctx, [*for_click, "--", *files])
        ctx.params["steps"] = steps
        return []

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from ir_opt.cli.pass_help import write_passes

        write_passes(formatter)
        super().format_options(ctx, formatter)


def _missing_equals(args: list[str]) -> str:
    """A hint, if what looks like a second file may have been meant for the report."""
    for flag, value in pairwise(args):
        if flag.lstrip("-") == "memory-report" and (value == "-" or value.endswith(".json")):
            return f"; did you mean '{flag}={value}'?"
    return ""


def _spell_out(option: click.Option, argument: str, value: str | None, remaining: Iterator[str]) -> list[str]:
    """The option in the one form that click cannot misread."""
    flag = option.opts[0]
    if option.is_flag:
        return [flag]
    if value is None:
        value = option.implied if isinstance(option, OptionalValue) else _next_value(argument, remaining)
    elif isinstance(option, Switch):
        try:
            parse_bool(value)
        except ValueError:
            raise MLIRError(f"option '{flag}' takes true or false, not '{value}'") from None
    return [flag, value]


def _next_value(flag: str, remaining: Iterator[str]) -> str:
    # A forgotten value must not turn the next flag into the name of a file.
    value = next(remaining, None)
    if value is None or value.startswith("--"):
        raise MLIRError(f"option '{flag}' needs a value")
    return value
