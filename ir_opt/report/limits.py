"""`--max-peak`: holds each function's peak against a limit. What cannot be shown to fit does not pass."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ir_opt.analysis.find_functions import functions, unbufferized
from ir_opt.analysis.function import ModuleAnalyses
from ir_opt.analysis.peak.excess import error_at_peak
from ir_opt.analysis.peak.profile import FunctionProfile, SpaceProfile
from ir_opt.ir.diagnostics import Diagnostic, MLIRError, note
from ir_opt.ir.limits import room_to_recurse
from ir_opt.ir.operation import Operation
from ir_opt.units import parse_size, size_text

_MOST_NOTES = 6


class PeakLimits:
    """`SPACE=SIZE` is for that memory space. A plain `SIZE` is for each of the others, on its own."""

    def __init__(self, options: Sequence[str]) -> None:
        self._limits = dict(map(_parse, options))
        self._seen: dict[str | None, None] = {}

    def errors(self, root: Operation, profiles: Sequence[FunctionProfile]) -> list[Diagnostic]:
        """`profiles` are those of `root` as it is now."""
        if warning := unbufferized(root):
            return [warning._replace(severity="error", message=f"cannot check --max-peak: {warning.message}")]
        with room_to_recurse():
            return list(self._errors(root, profiles))

    def _errors(self, root: Operation, profiles: Sequence[FunctionProfile]) -> Iterator[Diagnostic]:
        analyses = ModuleAnalyses()
        for function, profile in zip(functions(root), profiles, strict=True):
            for space, peak in profile.spaces.items():
                self._seen[space] = None
                limit = self._limits.get(space, self._limits.get(None))
                if limit is None:
                    continue
                where = "" if space is None else f" in memory space {space}"
                total = peak.peak + peak.uncounted_arena_bytes
                needs = f"{profile.name} needs {peak.bound_text(total)}{where}"
                if total > limit:
                    message = f"{needs}, which is {size_text(total - limit)} over --max-peak={size_text(limit)}"
                    if peak.uncounted_arena_bytes:
                        yield Diagnostic("error", f"{message}, with its arena", function.position)
                    else:
                        yield error_at_peak(message, peak, analyses.of(function))
                elif peak.is_lower_bound and not profile.is_internal:
                    message = (
                        f"{needs}, and may need more than --max-peak={size_text(limit)}; "
                        "--arg-shapes can give the sizes of its arguments"
                    )
                    notes = _unknowns(peak, analyses.of(function).order.ops)
                    yield Diagnostic("error", message, function.position, tuple(notes[:_MOST_NOTES]))

    def warnings(self) -> Iterator[Diagnostic]:
        """After the last module. A limit on a misspelt memory space would otherwise pass in silence."""
        used = ", ".join(space for space in self._seen if space is not None)
        for space in self._limits:
            if space is not None and space not in self._seen:
                message = f"--max-peak names the memory space {space}, in which nothing is allocated"
                yield Diagnostic("warning", message + (f"; the input has {used}" if used else ""))


def _parse(text: str) -> tuple[str | None, int]:
    space, _, size = text.rpartition("=")
    try:
        return space.strip() or None, parse_size(size)
    except ValueError:
        raise MLIRError(f"option '--max-peak' takes a size such as 4MiB, 4MB, 512k or 65536, not '{size}'") from None


def _unknowns(peak: SpaceProfile, ops: Sequence[Operation]) -> list[Diagnostic]:
    sizes = [(each.origin, f"the size of {each.name} is unknown") for each in peak.buffers if each.size is None]
    return [note(reason, ops[place.position].position) for place, reason in (*sizes, *peak.caveats)]
