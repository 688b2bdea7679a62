"""Translates POSIX extended regular expressions, which mlir-opt's tests are written in, into Python's."""

from __future__ import annotations

import re

_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t-\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
_WORD_EDGES = {"[[:<:]]": r"\b(?=\w)", "[[:>:]]": r"\b(?<=\w)"}
_NAMED = r"\[:(?P<class>\w*+):\]|\[[.=](?P<quoted>.)[.=]\]"
_MEMBER = rf"{_NAMED}|(?P<shorthand>\\[dswDSW])|[^-]"
_TOKEN = (
    rf"\[\[:[<>]:\]\]|\[(?P<negation>\^?+)(?P<members>\]?+(?:{_NAMED}|[^\]])*)\]"
    r"|\\(?P<escaped>[^1-9bdswBDSW])|\\."
)


def translate(regex: str) -> str:
    r"""Python's `\d`, `\s`, `\w` and `\b` keep their meaning, where POSIX leaves it open."""
    return re.sub(_TOKEN, _token, regex)


def _token(token: re.Match[str]) -> str:
    if token["members"]:
        return f"[{token['negation']}{re.sub(_MEMBER, _member, token['members'])}]"
    return re.escape(token["escaped"]) if token["escaped"] else _WORD_EDGES.get(token[0], token[0])


def _member(member: re.Match[str]) -> str:
    """In brackets a backslash stands for itself."""
    if member["class"] is None:
        return member["shorthand"] or re.escape(member["quoted"] or member[0])
    if member["class"] not in _CLASSES:
        raise re.error("invalid character class")
    return _CLASSES[member["class"]]
