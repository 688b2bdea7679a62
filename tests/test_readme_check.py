"""`.ci/check-readme`, on small repositories of its own."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parent.parent / ".ci" / "check-readme"

PAGE = """
```sh
# A comment.
mkdir -p .venv/bin && ln -s PYTHON \\
  .venv/bin/python
cat > note <<'END'
first
END
word=second
```

```console
$ cat note; echo $word
false
```

```mlir
false
```

Neither `false` nor `--flag` is run, but `.venv/bin/python -c
"print('third')"` is.

```python
print("fourth")
```
""".replace("PYTHON", sys.executable)


@pytest.fixture
def check(tmp_path):
    if not shutil.which("git"):
        pytest.skip("needs git")

    def run(page, *required):
        (tmp_path / ".ci").mkdir()
        script = shutil.copy(SCRIPT, tmp_path / ".ci")
        (tmp_path / "README.md").write_text(page)
        for command in "init", "add .", "-c user.name=a -c user.email=a@example.com -c commit.gpgsign=0 commit -m a":
            subprocess.run(["git", *command.split()], cwd=tmp_path, check=True, capture_output=True)
        return subprocess.run([sys.executable, script, *required], capture_output=True, text=True)

    return run


def test_each_kind_of_command_runs_in_order_in_one_shell(check):
    result = check(PAGE, "cat note")
    assert result.returncode == 0, result.stderr
    words = [line for line in result.stdout.splitlines() if line in ("first", "second", "third", "fourth")]
    assert words[-4:] == ["first", "second", "third", "fourth"]


@pytest.mark.parametrize(
    "page",
    [
        "```sh\nfalse && true\ntrue\n```",
        "```sh\nfalse | cat\n```",
        "```sh\necho 'unfinished\n```",
        "```\ntrue\n```",
        "`.venv/bin/missing`",
    ],
)
def test_a_broken_or_unmarked_command_fails(check, page):
    assert check(page).returncode


def test_a_required_command_must_be_there(check):
    assert "no command holds 'pytest'" in check("```sh\ntrue\n```", "pytest").stderr
