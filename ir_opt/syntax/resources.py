"""Reads resource keys and the entries of `{-# ... #-}`, and gives each blob its key in the output."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ir_opt.ir.affine import AffineAttr
from ir_opt.ir.attributes import name_text
from ir_opt.ir.locations import Aliases, LocationReference
from ir_opt.ir.resources import Blob, Resource, ResourceKey, ResourceTable
from ir_opt.ir.source import Source
from ir_opt.ir.term import Part, Term
from ir_opt.syntax import lexical
from ir_opt.syntax.lexical import pattern
from ir_opt.syntax.speller import Speller

KEYWORD = "dense_resource"

_NAMED = AffineAttr, LocationReference, ResourceKey
"""The terms that are not printed as they are spelled."""
_TRIVIA = lexical.TRIVIA.pattern
_KEY = r'[A-Za-z_][\w$.]*+|"(?:[^"\\\n]|\\.)*+"'
_MENTION = pattern(rf"{KEYWORD}{_TRIVIA}<{_TRIVIA}({_KEY}){_TRIVIA}>")
_MENTION_OR_STRING = pattern(rf'(?<![\w$.]){_MENTION.pattern}|"(?:[^"\\]++|\\.)*+"')
_SECTION_TOKEN = pattern(r'\{-#|#-\}|[{}:"]|[\w$.]++')


def mention_at(text: str, start: int, table: ResourceTable) -> tuple[Term, int] | None:
    """The `dense_resource<key>` that starts here, and its end."""
    match = _MENTION.match(text, start)
    return (Term(f"{KEYWORD}<", table.name(_unquoted(match[1])), ">"), match.end()) if match else None


def with_keys(parts: Iterable[Part], table: ResourceTable) -> Iterator[Part]:
    """The same text, in which the key of each `dense_resource<key>` is a part of its own."""
    for part in parts:
        if isinstance(part, str) and KEYWORD in part:
            start = 0
            for match in _MENTION_OR_STRING.finditer(part):
                if match[1]:
                    yield from (part[start : match.start(1)], table.name(_unquoted(match[1])))
                    start = match.end(1)
            yield part[start:]
        else:
            yield part


def _unquoted(key: str) -> str:
    return lexical.string_value(key) if key[0] == '"' else key


def parse_entries(pieces: Sequence[str]) -> dict[tuple[str, ...], Blob]:
    """Of sections that the scanner has accepted. As in mlir-opt, the last entry for a key wins."""
    entries: dict[tuple[str, ...], Blob] = {}
    path: list[str] = []
    key, is_value = "", False
    for text, start, end in _section_tokens(pieces):
        first = text[start]
        if text.startswith(("{-#", "#-}"), start):
            path.clear()
        elif first == "{":
            path.append(key)
        elif first == "}":
            del path[-1:]
        elif first != ":" and is_value:
            entries[*path[-2:], key] = Blob(text, start, end)
        elif first != ":":
            key = _unquoted(text[start:end])
        is_value = first == ":"
    return entries


def _section_tokens(pieces: Sequence[str]) -> Iterator[tuple[str, int, int]]:
    for text in pieces:
        source, end = Source("<resources>", text), 0
        while token := _SECTION_TOKEN.search(text, end):
            end = lexical.string_end(source, token.start()) if token[0] == '"' else token.end()
            yield text, token.start(), end


class ResourceSpeller(Speller):
    """The module's own resources keep their keys. One from elsewhere gets a new key if its own is taken."""

    def __init__(self, aliases: Aliases | None, own: ResourceTable) -> None:
        super().__init__(aliases)
        self._own = own
        self._guests: dict[str, Resource] = {}
        """By key in the output."""
        self._new_keys: dict[tuple[str, Blob | None], str] = {}
        self._suffixes: Counter[str] = Counter()

    def spell(self, term: Term, out: list[str], names_maps: bool = True) -> None:
        if not term.depth and not (term.alias or term.excess or isinstance(term, _NAMED)):
            out += term.parts  # type: ignore[arg-type]  # With no depth, all are strings.
        elif isinstance(term, ResourceKey):
            out.append(name_text(self._key(term.resource)))
        else:
            super().spell(term, out, names_maps)

    def sections(self) -> list[str]:
        """The module's own as written, then one for the blobs from elsewhere. Call it last."""
        entries: list[str] = []
        for key, resource in self._guests.items():
            if resource.blob:
                entries += (",\n", f"      {name_text(key)}: ", str(resource.blob))
        out = ["\n", *self._own] if self._own else []
        if entries:
            out += ("\n{-#\n  dialect_resources: {\n    builtin: {\n", *entries[1:], "\n    }\n  }\n#-}\n")
        return out

    def _key(self, resource: Resource) -> str:
        key = resource.key
        if resource.table is self._own or resource.is_borrowed:
            return key
        holder = self._holder(key)
        if holder is None:
            self._guests[key] = resource
        elif holder != resource:
            if (key, resource.blob) not in self._new_keys:
                self._new_keys[key, resource.blob] = self._new_key(resource)
            return self._new_keys[key, resource.blob]
        return key

    def _holder(self, key: str) -> Resource | None:
        is_own = key in self._own.named_keys or self._own.blob(key)
        return Resource(key, self._own) if is_own else self._guests.get(key)

    def _new_key(self, resource: Resource) -> str:
        key = resource.key
        while self._holder(key):
            self._suffixes[resource.key] += 1
            key = f"{resource.key}_{self._suffixes[resource.key]}"
        self._guests[key] = resource
        return key
