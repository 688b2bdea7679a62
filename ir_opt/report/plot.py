"""The picture: live bytes over program order, and the packing of each arena. Importing this needs matplotlib."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ir_opt.analysis.peak.profile import Arena
from ir_opt.report.comparison import Comparison, Side
from ir_opt.report.wording import LARGEST_NEED, shortened, title
from ir_opt.units import size_text, unit_for

_MOST_SPACES = 6
_MOST_POINTS = 4000
_DWARFED = 4
"""A curve this many times lower than the other gets a panel of its own as well."""
_COLOURS = {"before": ("#c4622d", "#f6e7df"), "after": ("#1f6fb2", "#dae8f4")}
_SHADES = "#dae8f4", "#8fb9dd", "#b7d3ea", "#6fa5d2"
_GREY = "#555555"
_STYLE = {
    "text.parse_math": False,  # A `$` in a name is a `$`.
    "svg.fonttype": "none",
    "svg.hashsalt": "ir-opt",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _GREY,
    "axes.axisbelow": True,
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def as_picture(comparisons: Sequence[Comparison], format: str) -> bytes:
    """One panel for each function and memory space, or for those with the highest peaks."""
    spaces = [(title(c.function.name, space), sides) for c in comparisons for space, sides in c.spaces.items()]
    highest = sorted(spaces, key=lambda space: -max(map(_height, space[1])))[:_MOST_SPACES]
    shown = [panel for name, sides in highest for panel in _panels(name, sides)]
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(9, 0.6 + 2.8 * max(len(shown), 1)), dpi=110, layout="constrained")
        for number, draw in enumerate(shown, 1):
            draw(figure.add_subplot(len(shown), 1, number))
        if not shown:
            figure.text(0.5, 0.5, "No function allocates memory", ha="center")
        elif len(highest) < len(spaces):
            figure.suptitle(f"The {len(highest)} highest peaks of {len(spaces)}", color=_GREY)
        picture = io.BytesIO()
        figure.savefig(picture, format=format, metadata=_UNDATED.get(format))
    return picture.getvalue()


def _panels(name: str, sides: Sequence[Side]) -> Iterator[Callable[[Axes], None]]:
    """What draws each panel of one function and memory space."""
    first, last = sides[0], sides[-1]
    arenas = last.profile.arenas
    if not arenas or first.profile.peak or last.profile.peak:
        yield partial(_draw_curves, name=name, sides=sides)
    for arena in arenas:
        yield partial(_draw_arena, name=name, arena=arena, op_count=last.op_count)
    if not arenas and 0 < last.profile.peak * _DWARFED < first.profile.peak:
        yield partial(_draw_curves, name=f"{name}, after the passes, enlarged", sides=[last])


def _height(side: Side) -> int:
    return max([side.profile.peak, *(arena.size for arena in side.profile.arenas)])


def _draw_arena(axes: Axes, name: str, arena: Arena, op_count: int) -> None:
    """A box for each stretch of each buffer's life. The stretches of one buffer have one shade."""
    unit, scale = unit_for(arena.size)
    boxes, shades = [], []
    for number, buffer in enumerate(arena.buffers):
        low, high = buffer.offset / scale, (buffer.offset + buffer.size) / scale
        for first, last in buffer.spans:
            left, right = first / op_count, (last + 1) / op_count
            boxes.append([(left, low), (right, low), (right, high), (left, high)])
            shades.append(_SHADES[number % len(_SHADES)])
            if buffer.size > 0.07 * arena.size and right - left > 0.011 * (len(buffer.name) + 1):
                axes.text((left + right) / 2, (low + high) / 2, buffer.name, ha="center", va="center", fontsize=8)
    axes.add_collection(PolyCollection(boxes, facecolors=shades, edgecolors=_COLOURS["after"][0], linewidths=0.3))
    label = f"arena: {size_text(arena.size)}, for {len(arena.buffers)} buffer{'s' * (len(arena.buffers) > 1)}"
    _draw_level(axes, arena.size / scale, label)
    heading = shortened(f"{name}, packed in {arena.name}", 80)
    _draw_frame(axes, heading, f"offset ({unit})", top=arena.size / scale * 1.05)


def _draw_curves(axes: Axes, name: str, sides: Sequence[Side]) -> None:
    highest = max(1, *(side.profile.peak for side in sides))
    unit, scale = unit_for(highest)
    for side in sides:
        _draw_side(axes, side, scale, is_alone=len(sides) == 1, is_far_below=side.profile.peak * 1.12 < highest)
    last = sides[-1].profile
    _draw_level(axes, last.floor / scale, f"{LARGEST_NEED}: {last.bound_text(last.floor)}")
    if unknown := sum(buffer.size is None for buffer in last.buffers):
        remark = f"Not drawn: {unknown} of unknown size (see --arg-shapes)"
        axes.set_title(remark, loc="right", color=_GREY, fontsize="medium", pad=24)
    axes.grid(axis="y", color="#e6e6e6")
    _draw_frame(axes, shortened(name, 45 if unknown else 80), f"live memory ({unit})", top=highest / scale * 1.15)


def _draw_level(axes: Axes, height: float, label: str) -> None:
    axes.axhline(height, color=_GREY, linestyle=(0, (4, 3)), linewidth=1, label=label)


def _draw_frame(axes: Axes, heading: str, ylabel: str, top: float) -> None:
    axes.set(xlim=(0, 1), ylim=(0, top), xlabel="program order", ylabel=ylabel)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_title(heading, loc="left", fontweight="bold", pad=24)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False, borderaxespad=0, borderpad=0.2)


def _draw_side(axes: Axes, side: Side, scale: int, is_alone: bool, is_far_below: bool) -> None:
    profile, (colour, tint) = side.profile, _COLOURS["after" if is_alone else side.label]
    points = _thinned(profile.timeline)
    across = [position / max(side.op_count, 1) for position, _ in points] + [1]
    up = [size / scale for _, size in (*points, points[-1])]
    peak = profile.bound_text(profile.peak)
    label = f"peak: {peak}" if is_alone else f"{side.label}: peak {peak}"
    axes.fill_between(across, up, step="post", color=tint, linewidth=0)
    axes.step(across, up, where="post", color=colour, linewidth=1.1, label=label)
    if profile.peak_place:
        x, y = profile.peak_place.position / side.op_count, profile.peak / scale
        axes.plot(x, y, "o", color=colour, markeredgecolor="white", markersize=8, clip_on=False, zorder=4)
        # Two peaks of about one height would write over each other, so the later label goes below.
        is_below = side.label == "after" and not is_alone and not is_far_below
        axes.annotate(
            peak,
            (x, y),
            xytext=(0, -17 if is_below else 8),
            textcoords="offset points",
            ha="left" if x < 0.1 else "right" if x > 0.9 else "center",
            color=colour,
            fontweight="bold",
            bbox={"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none", "alpha": 0.85},
        )


def _thinned(timeline: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """No more points than a picture can show, keeping the lowest and the highest of each stretch."""
    stride = 2 * len(timeline) // _MOST_POINTS + 1
    stretches = (timeline[n : n + stride] for n in range(0, len(timeline), stride))
    extremes = {pick(stretch, key=lambda point: point[1]) for stretch in stretches for pick in (min, max)}
    return sorted({timeline[0], *extremes, timeline[-1]})
