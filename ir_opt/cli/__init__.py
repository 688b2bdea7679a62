"""The `ir-opt` process: how it starts, and each way that it ends."""

from __future__ import annotations

import atexit
import gc
import os
import sys

TYPE_CHECKING = False  # What is imported before `main` runs is not guarded against Ctrl-C.
if TYPE_CHECKING:
    from typing import NoReturn


def main() -> NoReturn:
    # The IR is cyclic and lives to the end, so collecting would only cost time.
    gc.disable()
    status: int | None = None
    atexit.register(lambda: _skip_teardown(status))  # The first to be registered runs last.
    try:
        from ir_opt.cli.deferral import defer_imports

        defer_imports()
        status = 0 if run(sys.argv[1:]) else 1
    except (KeyboardInterrupt, BrokenPipeError) as error:
        from ir_opt.cli.signals import die_of

        die_of("SIGINT" if isinstance(error, KeyboardInterrupt) else "SIGPIPE")
    sys.exit(status)


def _skip_teardown(status: int | None) -> None:
    """Python would now take apart every module and object, which nobody needs."""
    if status is None:  # A plug-in has exited by itself, with a status that only Python knows.
        return
    try:
        sys.stdout.flush()  # What a plug-in has printed.
        sys.stderr.flush()
    finally:
        os._exit(status)


def run(arguments: list[str]) -> bool:
    """Whether it succeeded. If not, the user has been told why."""
    import click

    from ir_opt.cli.options import command
    from ir_opt.cli.terminal import Terminal
    from ir_opt.ir.diagnostics import MLIRError
    from ir_opt.passes.manager import describe_crash
    from ir_opt.plugins import load_plugins

    terminal = Terminal()
    try:
        load_plugins()
        with terminal, command.make_context("ir-opt", arguments, obj=terminal) as context:
            return bool(command.invoke(context))
    except click.exceptions.Exit:  # --help or --version
        return True
    except BrokenPipeError:
        raise
    except MLIRError as error:
        failure = error
    except click.ClickException as error:
        failure = MLIRError(error.format_message())
    except MemoryError:
        failure = MLIRError("out of memory")
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        failure = MLIRError(f"internal error: {describe_crash(error)}")
    terminal.show(failure.diagnostic)
    return False
