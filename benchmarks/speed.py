"""Runs ir-opt and mlir-opt in turn on generated inputs, and prints wall time and peak RSS as ratios."""

import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import click
import loads

IR_OPT = str(Path(sysconfig.get_path("scripts"), "ir-opt"))
LIVENESS = "--optimize-allocation-liveness"

# Each with its number of runs.
LOADS: dict[str, tuple[Callable[[], str], int]] = {
    "a 20-line test": (partial(loads.example, "small"), 15),
    "BERT, 0.3 MB": (partial(loads.example, "bert"), 9),
    "10 MB of functions": (loads.many_functions, 3),
    "a location on every op, 5 MB": (loads.with_locations, 3),
    "80 MB of weights": (loads.with_weights, 3),
    "the same, with an emoji": (loads.with_weights_and_emoji, 3),
    "8,000 buffers in one function": (partial(loads.select_chain, 8_000), 3),
    "unrolled, 1.4 MB": (partial(loads.unrolled, 5_000), 3),
    "no repetition, 0.9 MB": (partial(loads.no_repetition, 5_000), 3),
}
GROWING = [loads.select_chain, loads.long_cfg, loads.view_chain, loads.call_chain, loads.no_repetition, loads.wide_op]
MODES = [LIVENESS, f"{LIVENESS} --explain", "--minimize-peak-memory", "--memory-report"]


def _write(load: Callable[[], str], path: Path) -> None:
    path.write_text(load(), encoding="utf-8")


def save(load: Callable[[], str], path: Path) -> None:
    """In another process, since a child's peak RSS starts from the size of its parent."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(_write, load, path).result()


def measure(*command: str | Path) -> tuple[float, float]:
    """Seconds, and the peak RSS in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def compare(mlir_opt: str, path: Path) -> None:
    print("| Load | ir-opt | mlir-opt | Time | ir-opt RSS | mlir-opt RSS | RSS |\n|---|--:|--:|--:|--:|--:|--:|")
    for name, (load, runs) in LOADS.items():
        save(load, path)
        rows = [(*measure(IR_OPT, path, LIVENESS), *measure(mlir_opt, path, LIVENESS)) for _ in range(runs)]
        ours, our_rss, theirs, their_rss = map(statistics.median, zip(*rows, strict=True))
        times = f"{ours:.2f} s | {theirs:.2f} s | {ours / theirs:.2f}x"
        print(f"| {name} | {times} | {our_rss:.0f} MB | {their_rss:.0f} MB | {our_rss / their_rss:.2f}x |", flush=True)


def grow(size: int, path: Path) -> None:
    def times(load: Callable[[int], str], count: int) -> list[float]:
        save(partial(load, count), path)
        return [measure(IR_OPT, path, *mode.split())[0] for mode in MODES]

    print(f"\n| Time for {10 * size:,} against {size:,} | {' | '.join(f'`{mode}`' for mode in MODES)} |")
    print("|---|" + "--:|" * len(MODES))
    for load in GROWING:
        small, large = (times(load, n) for n in (size, 10 * size))
        ratios = " | ".join(f"{b / a:.1f}x" for a, b in zip(small, large, strict=True))
        print(f"| {load.__name__.replace('_', ' ')} | {ratios} |", flush=True)


@click.command(help=__doc__)
@click.option("--mlir-opt", default="mlir-opt-22", show_default=True, help="The program to compare with.")
@click.option("--growth", default=4_000, show_default=True, help="The smaller size of the growth test; 0 skips it.")
def main(mlir_opt: str, growth: int) -> None:
    if not shutil.which(mlir_opt):
        sys.exit(f"{mlir_opt} is not on PATH (Debian: mlir-22-tools)")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    measure(IR_OPT, loads.EXAMPLES / "bert.mlir", LIVENESS)  # The first run compiles the package.
    with tempfile.TemporaryDirectory() as folder:
        compare(mlir_opt, Path(folder, "load.mlir"))
        if growth:
            grow(growth, Path(folder, "load.mlir"))


if __name__ == "__main__":
    main()
