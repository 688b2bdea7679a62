"""The passes in `--help`, by the job that a user has for them."""

from __future__ import annotations

from collections.abc import Iterator

import click

from ir_opt.passes.base import BufferPass
from ir_opt.passes.minimize_peak_memory import MinimizePeakMemory
from ir_opt.passes.options import PassOption, options_of
from ir_opt.passes.registry import PASSES, find_pass

_JOBS = {
    "Find lifetime bugs": ["check-buffer-lifetimes"],
    "Add the missing frees": ["insert-deallocations"],
    "Free early": ["optimize-allocation-liveness"],
    "Hold less": ["minimize-peak-memory"],
    "Fit a budget": ["fit-memory"],
    "Allocate once": ["plan-arena"],
}
_PLACEMENT = ["buffer-hoisting", "buffer-loop-hoisting", "promote-buffers-to-stack"]
_SHARED = options_of(BufferPass)
_FLAG_WIDTH = 30

_Row = tuple[str, str]


def write_passes(formatter: click.HelpFormatter) -> None:
    """Each stands under the first heading that claims it."""
    headings = _JOBS | {
        "Stages of --minimize-peak-memory": [stage.name for stage in MinimizePeakMemory().stages()],
        "Place allocations": _PLACEMENT,
        "Other passes": [name for name, entry in PASSES.items() if isinstance(entry, str)],
        "Passes of plug-ins": list(PASSES),
    }
    unlisted = dict.fromkeys(PASSES, True)
    for heading, names in headings.items():
        _write(formatter, heading, [row for name in names if unlisted.pop(name, False) for row in _pass_rows(name)])
    without = [f"--{name}" for name in PASSES if not issubclass(find_pass(name), BufferPass)]
    heading = "Each pass also takes" + (f" (except {', '.join(without)})" if without else "")
    _write(formatter, heading, [_option_row(key, option) for key, option in _SHARED.items()])


def _write(formatter: click.HelpFormatter, heading: str, rows: list[_Row]) -> None:
    if rows:
        with formatter.section(heading):
            formatter.write_dl([(flag.ljust(_FLAG_WIDTH), text) for flag, text in rows], col_max=_FLAG_WIDTH)


def _pass_rows(name: str) -> Iterator[_Row]:
    cls = find_pass(name)
    yield f"--{name}", " ".join((cls.__doc__ or "").split("\n\n")[0].split())
    for key, option in options_of(cls).items():
        if option != _SHARED.get(key):
            yield _option_row(key, option)


def _option_row(key: str, option: PassOption) -> _Row:
    field, kind = option
    default = str(field.default).lower() if kind == "bool" else field.default
    shown = f" Default: {default}." if isinstance(default, str | int) and default != "" else ""
    return (
        f"    {key}={'SIZE' if kind == 'Bytes' else kind.upper()}",
        f"{field.metadata.get('help', '')}{shown}".strip(),
    )
