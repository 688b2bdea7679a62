"""The blobs that stand beside a file's ops, in `{-# ... #-}`, and the `dense_resource<key>` that names one.

A key means something only in its own file. So the term that holds a key also holds the table of that file, and
the blob goes wherever the term does. The printer settles which key each blob has in its output.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ir_opt.ir import hooks
from ir_opt.ir.attributes import name_text
from ir_opt.ir.term import Term

BUILTIN = ("dialect_resources", "builtin")
"""The path of the entries that `dense_resource` names."""

_CHUNK = 1 << 16


class Blob:
    """The value of an entry, as a span of text. It is compared a chunk at a time, and never decoded."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self._text, self._start, self._end = text, start, end
        self._hash: int | None = None

    def __str__(self) -> str:
        return self._text[self._start : self._end]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Blob) or self._end - self._start != other._end - other._start:
            return False
        return self is other or all(a == b for a, b in zip(self._chunks(), other._chunks(), strict=True))

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(tuple(map(hash, self._chunks())))
        return self._hash

    def _chunks(self) -> Iterator[str]:
        is_hexadecimal = self._text.startswith('"0x', self._start)
        for start in range(self._start, self._end, _CHUNK):
            chunk = self._text[start : min(start + _CHUNK, self._end)]
            yield chunk.upper() if is_hexadecimal else chunk


class ResourceTable(list[str]):
    """The `{-# ... #-}` sections of one file as written, in pieces."""

    def __init__(self, pieces: Iterable[str] = ()) -> None:
        super().__init__(pieces)
        self.named_keys: set[str] = set()
        """Those that the file's text names, with or without a blob."""
        self.borrows = False
        """Whether a key with no blob here stands for that of the module in which it ends up."""
        self._entries: dict[tuple[str, ...], Blob] | None = None

    @property
    def entries(self) -> dict[tuple[str, ...], Blob]:
        """By path. A file that is only read and printed never needs them."""
        if self._entries is None and self:
            self._entries = hooks.parse_resources(self)
        return self._entries or {}

    def blob(self, key: str) -> Blob | None:
        return self.entries.get((*BUILTIN, key))

    def name(self, key: str) -> ResourceKey:
        self.named_keys.add(key)
        return ResourceKey(Resource(key, self))


class Resource:
    """Two are equal if their blobs are. Where there is no blob, as for elided weights, the keys decide."""

    def __init__(self, key: str, table: ResourceTable) -> None:
        self.key = key
        self.table = table

    @property
    def blob(self) -> Blob | None:
        return self.table.blob(self.key)

    @property
    def is_borrowed(self) -> bool:
        return self.table.borrows and self.blob is None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Resource):
            return False
        if self.key == other.key and (self.table is other.table or self.is_borrowed or other.is_borrowed):
            return True
        return self.blob == other.blob and (self.blob is not None or self.key == other.key)


class ResourceKey(Term):
    """The `key` of `dense_resource<key>`."""

    names_resource = True

    def __init__(self, resource: Resource) -> None:
        super().__init__(name_text(resource.key))
        self.resource = resource

    def resources(self) -> Iterator[Resource]:
        yield self.resource


def without_keys(term: Term) -> str:
    """Its text, less the keys of its resources."""
    if isinstance(term, ResourceKey):
        return ""
    if not term.names_resource or term.excess:
        return str(term)
    return "".join([part if isinstance(part, str) else without_keys(part) for part in term.parts])
