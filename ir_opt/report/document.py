"""The report as JSON. `docs/report.md` is its contract: a change that could break a reader needs a new version."""

from __future__ import annotations

import json
from collections.abc import Sequence

from ir_opt.analysis.peak.profile import Arena, ArenaBuffer, Buffer, Frame, Place
from ir_opt.ir.diagnostics import valid_unicode
from ir_opt.report.comparison import Comparison, Side

VERSION = 1

_Object = dict[str, object]


def as_json(comparisons: Sequence[Comparison]) -> str:
    document = {"version": VERSION, "functions": [_function(comparison) for comparison in comparisons]}
    text = json.dumps(document)
    # A name may hold bytes that are not UTF-8, and many readers refuse the lone surrogates that stand for them.
    if "\\udc" in text:
        text = json.dumps(_with_valid_unicode(document))
    return text + "\n"


def _with_valid_unicode(value: object) -> object:
    if isinstance(value, dict):
        return {key: _with_valid_unicode(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_valid_unicode(item) for item in value]
    return valid_unicode(value) if isinstance(value, str) else value


def _function(comparison: Comparison) -> _Object:
    return {
        "name": comparison.function.name,
        "chunk": comparison.chunk,
        "location": _location(comparison.function.location),
        "weight_bytes": comparison.latest.weights,
        "argument_bytes": comparison.latest.arguments,
        "memory_spaces": [
            {"memory_space": space, "before": None, "after": None} | {side.label: _side(side) for side in sides}
            for space, sides in comparison.spaces.items()
        ],
    }


def _side(side: Side) -> _Object:
    profile = side.profile
    return {
        "peak_bytes": profile.peak,
        "is_lower_bound": profile.is_lower_bound,
        "peak_op": profile.peak_place and _place(profile.peak_place),
        "floor_bytes": profile.floor,
        "floor_op": profile.floor_place and _place(profile.floor_place),
        "allocation_count": profile.allocations,
        "op_count": side.op_count,
        "buffers": [_buffer(buffer) for buffer in profile.buffers],
        "caveats": [{"message": reason, "op": _place(place)} for place, reason in profile.caveats],
        "timeline": profile.timeline,
        **({"arenas": [_arena(arena) for arena in profile.arenas]} if profile.arenas else {}),
    }


def _arena(arena: Arena) -> _Object:
    return {"name": arena.name, "bytes": arena.size, "buffers": [_arena_buffer(buffer) for buffer in arena.buffers]}


def _arena_buffer(buffer: ArenaBuffer) -> _Object:
    return {
        "name": buffer.name,
        "type": buffer.type,
        "offset": buffer.offset,
        "bytes": buffer.size,
        "live": buffer.spans,
        "location": _location(buffer.origin.location),
    }


def _buffer(buffer: Buffer) -> _Object:
    return {
        "name": buffer.name,
        "type": buffer.type,
        "kind": buffer.kind,
        "bytes": buffer.size,
        "start": buffer.origin.position,
        "end": buffer.end,
        "count_at_peak": buffer.count_at_peak,
        "is_never_freed": buffer.is_never_freed,
        "location": _location(buffer.origin.location),
    }


def _place(place: Place) -> _Object:
    return {"name": place.op, "position": place.position, "location": _location(place.location)}


def _location(frames: Sequence[Frame]) -> list[_Object]:
    return [{"file": file, "line": line, "column": column} for file, line, column in frames]
