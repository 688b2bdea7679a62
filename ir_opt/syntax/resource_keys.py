"""Gives each blob its key in the output."""

from __future__ import annotations

from collections import Counter

from ir_opt.ir.attributes import name_text
from ir_opt.ir.resources import Blob, Resource, ResourceTable


class ResourceKeys:
    """The module's own resources keep their keys. One from elsewhere gets a new key if its own is taken."""

    def __init__(self, own: ResourceTable) -> None:
        self._own = own
        self._guests: dict[str, Resource] = {}
        """By key in the output."""
        self._new_keys: dict[tuple[str, Blob | None], str] = {}
        self._suffixes: Counter[str] = Counter()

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

    def key(self, resource: Resource) -> str:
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
