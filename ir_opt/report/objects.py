"""The report as typed objects. Their fields are the keys of the JSON, and are filled from the same document."""

from __future__ import annotations

import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from ir_opt.analysis.find_functions import unbufferized
from ir_opt.analysis.peak.profile import profile
from ir_opt.ir import hooks
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.guards import expect, expect_each
from ir_opt.ir.module import Module, as_operation
from ir_opt.ir.operation import Operation
from ir_opt.report.argument_shapes import ArgumentShapes
from ir_opt.report.comparison import compare
from ir_opt.report.document import as_json
from ir_opt.report.text import as_text

T = TypeVar("T")

_Object = dict[str, Any]


class MemoryReport:
    """What `--memory-report` says of the IR as it is now. Later changes to the IR do not reach it."""

    @dataclass(frozen=True)
    class Frame:
        file: str
        line: int
        column: int

    @dataclass(frozen=True)
    class Op:
        name: str
        position: int
        location: tuple[MemoryReport.Frame, ...]

    @dataclass(frozen=True)
    class Caveat:
        message: str
        op: MemoryReport.Op

    @dataclass(frozen=True)
    class Buffer:
        name: str
        type: str | None
        kind: Literal["heap", "stack", "returned", "call", "leaked"]
        bytes: int | None
        start: int
        end: int
        count_at_peak: int
        is_never_freed: bool
        location: tuple[MemoryReport.Frame, ...]

    @dataclass(frozen=True)
    class Usage:
        """Of one memory space."""

        peak_bytes: int = 0
        is_lower_bound: bool = False
        peak_op: MemoryReport.Op | None = None
        floor_bytes: int = 0
        floor_op: MemoryReport.Op | None = None
        allocation_count: int = 0
        buffers: tuple[MemoryReport.Buffer, ...] = ()
        caveats: tuple[MemoryReport.Caveat, ...] = ()
        timeline: tuple[tuple[int, int], ...] = ((0, 0),)

    @dataclass(frozen=True)
    class Function:
        name: str
        location: tuple[MemoryReport.Frame, ...]
        weight_bytes: int | None
        argument_bytes: int | None
        memory_spaces: dict[str | None, MemoryReport.Usage]
        """Those in which it allocates. The default one is None."""

        def usage(self, memory_space: str | None = None) -> MemoryReport.Usage:
            """All zeros if it allocates nothing there."""
            expect(memory_space, str, type(None))
            return self.memory_spaces.get(memory_space, MemoryReport.Usage())

    def __init__(self, ir: Module | Operation, *, arg_shapes: Sequence[str] = ()) -> None:
        """Each of `arg_shapes` is written as for `--arg-shapes`."""
        root = as_operation(ir)
        expect_each(arg_shapes, str)
        root.verify()
        if warning := unbufferized(root):
            warnings.warn(warning.render(), stacklevel=2)
        hooks.assign_names(root)  # New buffers get the names that they are printed with.
        shapes = ArgumentShapes(arg_shapes)
        self._comparisons = compare(0, profile(root, shapes.of), [])
        for warning in shapes.check_all_used():
            warnings.warn(warning.render(), stacklevel=2)
        self.functions = tuple(map(_function, json.loads(as_json(self._comparisons))["functions"]))

    def function(self, name: str) -> Function:
        """`@forward`, or `@module::@forward` for a nested one. The first `@` may be left out."""
        for function in self.functions:
            if function.name in (name, f"@{name}"):
                return function
        raise MLIRError(f"no function with a body is named {name!r}")

    def __str__(self) -> str:
        return as_text(self._comparisons)


def _function(found: _Object) -> MemoryReport.Function:
    spaces = {space["memory_space"]: _usage(space["before"]) for space in found["memory_spaces"]}
    return _filled(MemoryReport.Function, found, memory_spaces=spaces)


def _usage(found: _Object) -> MemoryReport.Usage:
    return _filled(
        MemoryReport.Usage,
        found,
        peak_op=found["peak_op"] and _op(found["peak_op"]),
        floor_op=found["floor_op"] and _op(found["floor_op"]),
        buffers=tuple(_filled(MemoryReport.Buffer, buffer) for buffer in found["buffers"]),
        caveats=tuple(MemoryReport.Caveat(caveat["message"], _op(caveat["op"])) for caveat in found["caveats"]),
        timeline=tuple(map(tuple, found["timeline"])),
    )


def _op(found: _Object) -> MemoryReport.Op:
    return _filled(MemoryReport.Op, found)


def _filled(kind: type[T], found: _Object, **nested: object) -> T:
    """A key that has no field is left out, so that a new one is no promise until it is given one."""
    if "location" in found:
        nested["location"] = tuple(MemoryReport.Frame(**frame) for frame in found["location"])
    return kind(**{name: nested.get(name, found[name]) for name in kind.__annotations__})
