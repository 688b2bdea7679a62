"""Prints the peak memory of each program in examples/, after mlir-opt's pass and after ours, beside the planners'."""

import csv
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
FRONT_ENDS = {"torch-mlir": EXAMPLES, "JAX": EXAMPLES / "jax"}
IR_OPT = [sys.executable, "-m", "ir_opt"]
LIVENESS = "--optimize-allocation-liveness"
PASSES = ["--minimize-peak-memory", "--fit-memory"]


def peak(text: str, *passes: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        run([*IR_OPT, *passes, f"--memory-report={report}"], text)
        functions = json.loads(report.read_text())["functions"]
    (space,) = next(function for function in functions if function["name"] == "@forward")["memory_spaces"]
    return (space.get("after") or space["before"])["peak_bytes"]


def run(command: list[str], text: str) -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def mebibytes(size: int) -> str:
    return f"{size / 2**20:.1f}"


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    mlir_opt = shutil.which("mlir-opt-22") or sys.exit("this needs mlir-opt-22")
    with open(EXAMPLES / "planners.tsv") as table:
        planners = {entry["name"]: entry for entry in csv.DictReader(table, delimiter="\t")}
    row("Program", "Input", "mlir-opt", "Best planner", *(f"`{flag}`" for flag in PASSES))
    print("|---|--:|--:|--:|--:|--:|")
    for front_end, folder in FRONT_ENDS.items():
        shares: dict[str, list[list[float]]] = {"mlir-opt's": [], "the best planner's": []}
        for path in sorted(path for path in folder.glob("*.mlir") if path.stem in planners):
            text, planner = path.read_text(), planners[path.stem]
            theirs, best = peak(run([mlir_opt, LIVENESS], text)), int(planner["bytes"])
            ours = [peak(text, flag) for flag in PASSES]
            for found, baseline in zip(shares.values(), (theirs, best), strict=True):
                found.append([size / baseline for size in ours])
            others = mebibytes(peak(text)), mebibytes(theirs), f"{mebibytes(best)} ({planner['planner']})"
            row(path.stem, *others, *map(mebibytes, ours))
        for whose, found in shares.items():
            means = (f"**{statistics.geometric_mean(column):.2f}**" for column in zip(*found, strict=True))
            row(f"{front_end}: share of {whose}", "", "", "", *means)


if __name__ == "__main__":
    main()
