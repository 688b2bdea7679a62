"""What types, attributes and locations share: they are immutable, and equal if spelled alike.

If they name resources, those must be equal too.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from ir_opt.ir import hooks
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.limits import MAX_DEPTH
from ir_opt.ir.source import Position

if TYPE_CHECKING:
    from ir_opt.ir.resources import Resource


class Term:
    """`parts` is the canonical spelling: text and nested terms.

    Nested terms stay objects, so that the printer can write each under the alias it came in by, and
    so that a weight blob is never copied into a longer string.
    """

    grammar_rule: ClassVar[str]
    alias: str | None = None
    excess: tuple[str, Position] | None = None
    """Why and where, if it holds an alias that is too large to write out."""
    names_resource = False
    depth = 0
    _text: str | None = None

    def __init__(self, *parts: str | Term) -> None:
        self.parts = parts
        depth = length = 0
        for part in parts:
            if isinstance(part, str):
                length += len(part)
            else:
                length += part.length
                if part.depth >= depth:
                    depth = part.depth + 1
                if part.excess:
                    self.excess = part.excess
                if part.names_resource:
                    self.names_resource = True
        if depth > MAX_DEPTH:
            raise MLIRError(f"types and attributes nest at most {MAX_DEPTH} deep")
        self.depth = depth
        self.length: int = length

    @classmethod
    def parse(cls, text: str) -> Self:
        term = hooks.parse_term(cls.grammar_rule, text)
        if not isinstance(term, cls):
            raise MLIRError(f"'{term}' is not a {cls.__name__}")
        return term

    def named(self, alias: str) -> Self:
        """An equal term that prints as `alias`."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, alias=alias)
        return twin

    def forbid_expansion(self, message: str, position: Position) -> None:
        """From now on it prints only as its alias, and so adds nothing to the size of what holds it."""
        self.excess, self.depth, self.length = (message, position), 0, 0

    def resources(self) -> Iterator[Resource]:
        """One for each `dense_resource<key>` in its text."""
        for part in self.parts:
            if isinstance(part, Term) and part.names_resource:
                yield from part.resources()

    def __str__(self) -> str:
        if self._text is None:
            if self.excess:
                raise MLIRError(*self.excess)
            pieces = []
            pending: list[str | Term] = [self]
            while pending:
                part = pending.pop()
                if isinstance(part, str):
                    pieces.append(part)
                elif part._text is not None:
                    pieces.append(part._text)
                else:
                    pending += reversed(part.parts)
            self._text = "".join(pieces)
        return self._text

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self})"

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        if not isinstance(other, Term) or str(self) != str(other):
            return False
        return not self.names_resource or list(self.resources()) == list(other.resources())

    def __hash__(self) -> int:
        return hash(str(self))


class Excerpt(Term):
    """A long stretch of the input, such as a weight. Like a string it has a length and slices, but it is no copy."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self._whole, self._start, self.length = text, start, end - start

    @property
    def parts(self) -> tuple[str]:  # type: ignore[override]
        return (str(self),)

    def __str__(self) -> str:
        return self[:]

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, span: slice) -> str:
        start, end, _ = span.indices(self.length)
        return self._whole[self._start + start : self._start + end]


Text = str | Excerpt
Part = str | Term
Item = TypeVar("Item")
Kind = TypeVar("Kind", bound=type[Term])


def castable(kind: Kind) -> Kind:
    """Lets `IntegerAttr(attribute)` check the class and return the attribute itself, as a cast does in `mlir.ir`."""
    initialize = kind.__init__

    def new(cls: type, *arguments: Any, **keywords: Any) -> Any:
        if len(arguments) != 1 or getattr(arguments[0], "grammar_rule", None) != kind.grammar_rule:
            return object.__new__(cls)
        if not isinstance(arguments[0], cls):
            raise MLIRError(f"cannot cast '{arguments[0]}' to {cls.__name__}")
        return arguments[0]

    def initialize_unless_cast(self: Any, *arguments: Any, **keywords: Any) -> None:
        if not arguments or arguments[0] is not self:
            initialize(self, *arguments, **keywords)

    kind.__new__, kind.__init__ = staticmethod(new), initialize_unless_cast  # type: ignore[method-assign]
    return kind


def separated(items: Iterable[Item], separator: str = ", ") -> list[Item | str]:
    parts: list[Item | str] = []
    for item in items:
        parts += (separator, item)
    return parts[1:]
