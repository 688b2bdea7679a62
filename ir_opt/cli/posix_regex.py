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
_MEMBER = r"\[:(?P<class>\w*+):\]|\[[.=](?P<quoted>.)[.=]\]"
_TOKEN = (
    rf"\[\[:[<>]:\]\]|\[(?P<negation>\^?+)(?P<members>\]?+(?:{_MEMBER}|[^\]])*)\]"
    r"|\\(?P<escaped>[^1-9])|(?P<repeats>(?:[*+?]|\{\d[\d,]*+\})++)|."
)


def translate(regex: str) -> str:
    """Raises `re.error` for what only Python would accept."""
    pieces = ["("]
    for token in re.finditer(_TOKEN, regex):
        if token["members"]:
            pieces.append(f"[{token['negation']}{re.sub(f'{_MEMBER}|[^-]', _member, token['members'])}]")
        elif token["escaped"]:  # So `\d` is the letter.
            pieces.append(re.escape(token["escaped"]))
        elif token["repeats"] and (pieces[-1] == "(" or not re.fullmatch(r".|\{[\d,]+\}", token[0])):
            raise re.error("repetition-operator operand invalid")
        else:
            pieces.append(_WORD_EDGES.get(token[0], r"\{" if token[0] == "{" else token[0]))
    return "".join(pieces[1:])


def _member(member: re.Match[str]) -> str:
    """In brackets a backslash stands for itself."""
    if member["class"] is None:
        return re.escape(member["quoted"] or member[0])
    if member["class"] not in _CLASSES:
        raise re.error("invalid character class")
    return _CLASSES[member["class"]]
