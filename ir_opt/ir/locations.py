"""`loc(...)`: where in the user's own program an op came from."""

from __future__ import annotations

from collections.abc import Iterator
from contextvars import ContextVar

from ir_opt.ir.attributes import Attribute, quoted
from ir_opt.ir.guards import expect, expect_each
from ir_opt.ir.source import Position
from ir_opt.ir.term import Part, Term

_entered: ContextVar[tuple[Location, ...]] = ContextVar("locations", default=())


class Location(Attribute):
    """Its parts are what stands between the parentheses of `loc(...)`."""

    grammar_rule = "location"

    _file_position: tuple[str, int, int] | None = None

    def __init__(self, *parts: Part, file_position: tuple[str, int, int] | None = None) -> None:
        super().__init__(*parts)
        self._file_position = file_position

    def _own_position(self) -> tuple[str, int, int] | None:
        return self._file_position

    @staticmethod
    def unknown() -> Location:
        return Location("unknown")

    @staticmethod
    def file(filename: str, line: int, col: int) -> Location:
        expect(filename, str)
        expect_each((line, col), int)
        return Location(f"{quoted(filename)}:{line}:{col}", file_position=(filename, line, col))

    @staticmethod
    def entered() -> Location | None:
        """That of the innermost `with location:`, which new ops take."""
        return next(reversed(_entered.get()), None)

    def __enter__(self) -> Location:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        _entered.set(_entered.get()[:-1])

    def file_positions(self) -> Iterator[tuple[str, int, int]]:
        """Each file, line and column in it. In a call stack the callee comes first."""
        pending: list[Part | None] = [self]
        seen: set[int] = set()
        while pending:
            part = pending.pop()
            if isinstance(part, Location) and id(part) not in seen:
                seen.add(id(part))
                if position := part._own_position():
                    yield position
                pending += [part.target] if isinstance(part, LocationReference) else reversed(part.parts)


# A file has one of the following for nearly every op, so they set their few fields without `Term.__init__`.


class FileLocation(Location):
    """`"file":line:column`, perhaps with an end. The name has no escapes."""

    def __init__(self, text: str) -> None:
        self.parts = (text,)
        self.length = len(text)

    def _own_position(self) -> tuple[str, int, int]:
        _, file, numbers = str(self).split('"')
        _, line, column = numbers.partition(" ")[0].split(":")
        return file, int(line), int(column)


class LocationReference(Location):
    """`#loc3`. Locations may be defined below their uses, so `target` is set once the file is read."""

    target: Location | None = None

    def __init__(self, name: str) -> None:
        self.parts = (name,)
        self.length = len(name)
        self.name = name


class LocationAttr(Attribute):
    """A location where an attribute is expected, as in `#loc3 = loc(...)`."""

    def __init__(self, value: Location, alias: str | None = None) -> None:
        if isinstance(value, FileLocation):
            self.parts, self.length, self.depth = ("loc(", value, ")"), value.length + 5, 1
        else:
            super().__init__("loc(", value, ")")
        self.value = value
        self.alias = alias

    def forbid_expansion(self, message: str, position: Position) -> None:
        super().forbid_expansion(message, position)
        self.value.forbid_expansion(message, position)


Aliases = dict[str, Term]
"""What each `#name` and `!name` of a file stands for, in the order of definition."""
