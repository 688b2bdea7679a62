"""Reads and checks the TOML in which users declare their ops. docs/declaring-ops.md describes it."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

from ir_opt.dialects.user.checks import check_agreement
from ir_opt.ir.diagnostics import Diagnostic, MLIRError
from ir_opt.ir.source import Position, Source
from ir_opt.syntax.decoding import decode

VERSION = 1

_OP_NAME = re.compile(r"[^\s.*@][^\s.*]*\.[^\s*]+")
_FAMILY_NAME = re.compile(r"[^\s.*@][^\s.*]*\.\*")
_FUNCTION_NAME = re.compile(r"[^@].*(?<!\.\*)")
_COMMENT_OR_WORD = re.compile(r"""#.*|"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([\w-]+)""")
_KEY_END = re.compile(r"[ \t]*[.=\]]")
_ERROR_PLACE = re.compile(r"(.*?)(?: \(at (?:line (\d+), column (\d+)|end of document)\))?", re.DOTALL)


class Kind(NamedTuple):
    """The values that a key takes."""

    description: str
    accepts: Callable[[Any], object]


def _is_list_of_positions(value: object) -> bool:
    return isinstance(value, list) and all(type(item) is int for item in value)


def _one_of(*words: str) -> Kind:
    return Kind("one of " + ", ".join(f'"{word}"' for word in words), lambda value: value in words)


_POSITIONS = Kind('a list of positions, such as [0, -1], or "all"', lambda v: v == "all" or _is_list_of_positions(v))
_ONE_POSITION = Kind("a list of one position, such as [0]", lambda v: _is_list_of_positions(v) and len(v) == 1)
_FLAG = Kind("true or false", lambda value: isinstance(value, bool))
_QUEUE = Kind("the name of a queue, in quotes", lambda value: isinstance(value, str) and value)

FUNCTION_KEYS = {
    **dict.fromkeys("reads writes overwrites frees keeps aliases allocates".split(), _POSITIONS),
    "views": _ONE_POSITION,
    "barrier": _FLAG,
    "asynchronous": _FLAG,
    "after": _POSITIONS,
    "queue": _QUEUE,
    "waits": _POSITIONS,
    "drains": _QUEUE,
}
OP_KEYS = {
    **FUNCTION_KEYS,
    "freed_by": Kind('the name of an op, such as "acme.free"', lambda v: isinstance(v, str) and _OP_NAME.fullmatch(v)),
    "uninitialized": _FLAG,
    "role": _one_of("module", "function", "call", "return", "terminator"),
    "regions": _one_of("once", "loop", "parallel"),
}
_SECTIONS = {"ops": OP_KEYS, "functions": FUNCTION_KEYS}


class Entry(NamedTuple):
    """One `[ops."name"]` or `[functions."name"]` table."""

    source: Source
    section: str
    name: str
    keys: Mapping[str, Any]

    @property
    def is_function(self) -> bool:
        return self.section == "functions"

    def error(self, message: str, key: str | None = None, *notes: Diagnostic) -> MLIRError:
        path = [self.section, self.name] + ([key] if key else [])
        return MLIRError(f'[{self.section}."{self.name}"]: {message}', _find(self.source, *path), *notes)


def read_entries(path: str | os.PathLike[str]) -> list[Entry]:
    """Every key in them is known, has a value of its kind, and agrees with the others."""
    name = os.fspath(path)
    try:
        with open(name, "rb") as file:
            source = Source(name, decode(file.read(), name))
    except OSError as error:
        raise MLIRError(f"cannot read '{name}': {error.strerror}") from None
    entries = list(_entries(source, _parse(source)))
    for entry in entries:
        _check_name(entry)
        _check_keys(entry)
        check_agreement(entry, entry.keys)
    return entries


def _parse(source: Source) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(source.text)
    except (ValueError, RecursionError) as error:
        place = _ERROR_PLACE.fullmatch(str(error))
        assert place
        reason, line, column = place.groups()
        offset = source.line_starts[int(line) - 1] + int(column) - 1 if line else len(source.text.rstrip())
        raise MLIRError(f"invalid TOML: {reason[:1].lower()}{reason[1:]}", Position(source, offset)) from None


def _entries(source: Source, document: dict[str, Any]) -> Iterator[Entry]:
    # The version comes first, since it explains any other fault in a newer file.
    version = document.pop("version", VERSION)
    if type(version) is not int or version < 1:
        advice = ", without quotes" if isinstance(version, str) else ""
        raise MLIRError(f"'version' must be the integer {VERSION}{advice}", _find(source, "version"))
    if version > VERSION:
        message = f"this file is of version {version}, and needs a newer ir-opt: this one reads version {VERSION}"
        raise MLIRError(message, _find(source, "version"))
    for section, tables in document.items():
        if section not in _SECTIONS:
            raise MLIRError(_unknown(section, ["version", *_SECTIONS]), _find(source, section))
        if not isinstance(tables, dict):
            raise MLIRError(f"'{section}' must hold tables, each headed [{section}.\"name\"]", _find(source, section))
        yield from (Entry(source, section, name, keys) for name, keys in tables.items())


def _check_name(entry: Entry) -> None:
    name = entry.name
    if not isinstance(entry.keys, dict):
        raise entry.error(f'expected a table of keys, headed [{entry.section}."name"]')
    for part, value in entry.keys.items():
        if isinstance(value, dict) and part not in _SECTIONS[entry.section]:
            raise entry.error(f'a name with a dot goes in quotes, as in [{entry.section}."{name}.{part}"]')
    if entry.is_function:
        if not _FUNCTION_NAME.fullmatch(name):
            raise entry.error("expected the name of one function, without its '@'")
    elif not (_OP_NAME.fullmatch(name) or _FAMILY_NAME.fullmatch(name)):
        raise entry.error('expected a name of the form "dialect.op" or "dialect.*"')
    elif name.endswith("*") and "role" in entry.keys:
        raise entry.error("'role' applies to one op, not to a whole dialect", "role")


def _check_keys(entry: Entry) -> None:
    kinds = _SECTIONS[entry.section]
    for key, value in entry.keys.items():
        if key not in kinds:
            raise entry.error(f"'{key}' applies only to ops" if key in OP_KEYS else _unknown(key, kinds), key)
        if not kinds[key].accepts(value):
            raise entry.error(f"'{key}' must be {kinds[key].description}", key)


def _unknown(key: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(key.lower(), known, 1)
    return f"unknown key '{key}'; " + (f"did you mean '{close[0]}'?" if close else f"the keys are {', '.join(known)}")


def _find(source: Source, *path: str) -> Position:
    """Where a nested key is written, or as much of its path as can be found: tomllib keeps no positions."""
    offset, found = 0, 0
    for word in _COMMENT_OR_WORD.finditer(source.text):
        if word.lastindex and word[word.lastindex] == path[found] and _KEY_END.match(source.text, word.end()):
            offset, found = word.start(), found + 1
            if found == len(path):
                break
    return Position(source, offset)
