"""What each release offered still works. A folder of Inputs/ holds one release's files, which never change.

To record a release, copy the folder, and run this file on it: `python test_releases.py Inputs/COMMIT`.
"""

import enum
import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import ir_opt

RELEASES = sorted((Path(__file__).parent / "Inputs").iterdir())
RUN = "model.mlir --load-ops ops.toml --optimize-allocation-liveness --arg-shapes=@main=100,100".split()

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def python(folder, *arguments):
    return subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True, check=True).stdout


def flags():
    """Each flag, and each option of a pass after the pass's flag."""
    found, flag = [], None
    for line in python(".", "-m", "ir_opt", "--help").splitlines():
        if names := re.match(r"  (-[\w-]+)(?:, (-[\w-]+))?", line):
            found += filter(None, names.groups())
            flag = names[1]
        elif option := re.match(r" {6}([\w-]+)=(BOOL|INT|STR)", line):
            found.append(f"{flag}={option[1]}={'x' if option[2] == 'STR' else 1}")
    return found


def arguments(name):
    """Of a public function or constructor; an enumeration's are its members."""
    public = getattr(ir_opt, name)
    if isinstance(public, enum.EnumType):
        return dict.fromkeys(public.__members__, "member")
    parameters = inspect.signature(public.__init__ if inspect.isclass(public) else public).parameters.values()
    return {p.name: p.kind.name + ("" if p.default is p.empty else " with a default") for p in parameters}


def assert_holds(new, old, path="report"):
    """Keys may have been added."""
    if isinstance(old, dict):
        for key in old:
            assert_holds(new[key], old[key], f"{path}.{key}")
    elif isinstance(old, list):
        for number, (mine, theirs) in enumerate(zip(new, old, strict=True)):
            assert_holds(mine, theirs, f"{path}[{number}]")
    else:
        assert new == old, path


def test_a_program_prints_the_same(release):
    assert python(release, "program.py") == (release / "program.out").read_text()


def test_declarations_and_report(release, tmp_path):
    report = tmp_path / "report.json"
    assert python(release, "-m", "ir_opt", *RUN, f"--memory-report={report}") == (release / "model.out").read_text()
    assert_holds(json.loads(report.read_text()), json.loads((release / "report.json").read_text()))


def test_flags(release):
    from ir_opt.passes.options import make_pass

    offered = flags()
    for released in (release / "flags.txt").read_text().split():
        flag, _, option = released.partition("=")
        assert flag in offered
        if option:
            make_pass(flag.removeprefix("--"), option)


def test_public_names_take_the_same_arguments(release):
    for name, released in json.loads((release / "names.json").read_text()).items():
        assert name in ir_opt.__all__
        now = arguments(name)
        assert released.items() <= now.items(), name
        in_order = [[key for key, kind in each.items() if kind.startswith("POSITIONAL")] for each in (released, now)]
        assert in_order[1][: len(in_order[0])] == in_order[0], name
        assert all(kind.endswith(("default", "member")) for key, kind in now.items() if key not in released), name


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    (folder / "program.out").write_text(python(folder, "program.py"))
    (folder / "model.out").write_text(python(folder, "-m", "ir_opt", *RUN, "--memory-report=report.json"))
    (folder / "flags.txt").write_text("\n".join(flags()) + "\n")
    names = ",\n".join(f'"{name}": {json.dumps(arguments(name))}' for name in ir_opt.__all__)
    (folder / "names.json").write_text(f"{{\n{names}\n}}\n")
