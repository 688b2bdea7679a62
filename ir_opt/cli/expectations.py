"""`--verify-diagnostics`: checks diagnostics against comments such as `// expected-error @+1 {{text}}`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ir_opt.cli.posix_regex import translate
from ir_opt.ir.diagnostics import Diagnostic, DiagnosticHandler, MLIRError
from ir_opt.ir.source import Position, Source

_DIRECTIVE = re.compile(
    r"expected-(?P<severity>error|warning|remark|note)(?P<is_regex>-re)? *+"
    r"(?:@(?P<where>[+-]\d{1,9}|above|below|unknown))? *+\{\{(?P<text>.*)"
)


@dataclass
class _Expectation:
    severity: str
    text: str
    pattern: re.Pattern[str]
    position: Position
    is_met: bool = False


class Expectations:
    """Those of one chunk. Each mismatch goes to `complain`, worded as mlir-opt words it."""

    def __init__(self, source: Source, complain: DiagnosticHandler, allow_unexpected: bool) -> None:
        self._source = source
        self._complain = complain
        self._allow_unexpected = allow_unexpected
        self._by_line: defaultdict[int | None, list[_Expectation]] = defaultdict(list)
        for line, expectation in _read(source):
            self._by_line[line].append(expectation)

    def check(self, diagnostic: Diagnostic) -> None:
        self._match(diagnostic)
        for note in diagnostic.notes:
            if note.position:  # One without a position is a hint, which no comment could point at.
                self._match(note)

    def finish(self) -> None:
        for expectations in self._by_line.values():
            for expected in expectations:
                if not expected.is_met:
                    self._fail(f'expected {expected.severity} "{expected.text}" was not produced', expected.position)

    def _match(self, diagnostic: Diagnostic) -> None:
        severity, message, position = diagnostic.severity, diagnostic.message, diagnostic.position
        line = position.line if position and position.source is self._source else None
        alike = [expected for expected in self._by_line[line] if expected.pattern.search(message)]
        if matches := [expected for expected in alike if expected.severity == severity]:
            next((expected for expected in matches if not expected.is_met), matches[0]).is_met = True
        elif self._allow_unexpected:
            return
        elif alike:
            self._fail(f"'{severity}' diagnostic emitted when expecting a '{alike[0].severity}'", alike[0].position)
        else:
            self._fail(f"unexpected {severity}: {message}", position)

    def _fail(self, message: str, position: Position | None) -> None:
        self._complain(Diagnostic("error", message, position))


def _read(source: Source) -> Iterator[tuple[int | None, _Expectation]]:
    """Each expectation with the line that it is for. `@above` and `@below` skip lines that hold others."""
    found = {}
    for match in _DIRECTIVE.finditer(source.text):
        text, closed, _ = match["text"].rpartition("}}")
        if closed:
            position = Position(source, match.start())
            pattern = _pattern(text, position) if match["is_regex"] else re.compile(re.escape(text))
            found[position.line] = match["where"], _Expectation(match["severity"], text, pattern, position)
    above: dict[int, int] = {}
    below: dict[int, int] = {}
    for line in found:
        above[line] = above.get(line - 1, line - 1)
    for line in reversed(found):
        below[line] = below.get(line + 1, line + 1)
    for line, (where, expectation) in found.items():
        named = {"above": above[line], "below": below[line], "unknown": None}
        yield named[where] if where in named else line + int(where or 0), expectation


def _pattern(text: str, position: Position) -> re.Pattern[str]:
    """In `expected-error-re`, what stands in inner `{{...}}` is a POSIX regular expression."""
    parts = re.split(r"\{\{(.*?)\}\}(?!\})", text)
    try:
        return re.compile("".join(f"({translate(p)})" if i % 2 else re.escape(p) for i, p in enumerate(parts)))
    except re.error as error:
        raise MLIRError(f"invalid regex: {error.msg}", position) from None
