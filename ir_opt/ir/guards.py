"""Turns misuse of the API into `MLIRError`.

Erased IR changes its class to one that refuses everything, so live IR needs no checks of its own.
"""

from __future__ import annotations

import functools
from typing import Any, ClassVar, NoReturn, TypeVar

from ir_opt.ir.diagnostics import MLIRError

T = TypeVar("T")

# Python looks these up on the class, past `__getattribute__`.
_LIST_PROTOCOL = "__getitem__", "__setitem__", "__iter__", "__reversed__", "__len__", "__contains__"


class FixedList(list[T]):
    """Reads as fast as a list, and refuses the changes that would leave the IR's links wrong."""

    __slots__ = ()
    refusal: ClassVar[str]

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise MLIRError(self.refusal)

    append = extend = insert = pop = remove = clear = reverse = sort = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse


def retire(*things: Any) -> None:
    """Marks them as erased and empties them, which breaks their reference cycles."""
    for thing in things:
        kind: type = type(thing)
        if isinstance(thing, list):
            list.clear(thing)
        for slot in thing.__slots__:
            if slot != "__weakref__":
                delattr(thing, slot)
        thing.__class__ = _erased_twin(kind)


@functools.cache
def _erased_twin(kind: type) -> type:
    is_list = issubclass(kind, list)
    noun = f"list of {kind.__name__.lower()}" if is_list else kind.__name__.lower()

    def refuse(self: object, *arguments: Any) -> NoReturn:
        raise MLIRError(f"this {noun} has been erased")

    members: dict[str, object] = dict.fromkeys(("__setattr__", "__str__", *(_LIST_PROTOCOL if is_list else ())), refuse)
    members["__getattribute__"] = lambda self, name: kind if name == "__class__" else refuse(self)  # For `isinstance`.
    members["__repr__"] = lambda self: f"<erased {noun}>"
    return type(f"Erased{kind.__name__}", (kind,), {"__slots__": (), **members})


def expect_live(thing: object, *kinds: type) -> None:
    """Call it before anything changes, so that a misuse leaves the IR intact."""
    if type(thing) not in kinds:
        if isinstance(thing, kinds):
            raise MLIRError(f"this {thing.__class__.__name__.lower()} has been erased")
        raise _unexpected(thing, *kinds)


def expect(thing: object, *kinds: type) -> None:
    """As `expect_live`, for what cannot be erased and may be subclassed."""
    if not isinstance(thing, kinds):
        raise _unexpected(thing, *kinds)


def expect_each(things: Any, *kinds: type) -> None:
    expect(things, list, tuple)
    for thing in things:
        expect(thing, *kinds)


def _unexpected(thing: object, *kinds: type) -> MLIRError:
    names = " or ".join("None" if kind is type(None) else kind.__name__ for kind in kinds)
    return MLIRError(f"expected {names}, but got {thing!r:.80}")
