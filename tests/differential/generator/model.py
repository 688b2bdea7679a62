"""What the generator knows of the buffers in the program that it is writing.

A root is a number that stands for an allocation. A buffer lists every root that it may lie in, and
is usable until one of them is freed. Buffers with no root in common never overlap.
"""

from dataclasses import dataclass
from math import prod
from typing import NamedTuple


def _written(number):
    return "?" if number is None else str(number)


@dataclass(frozen=True)
class MemRef:
    """A memref type, along with the sizes that it has at run time."""

    sizes: tuple
    """Each is a number, or the name of an argument that every function has."""
    hides_sizes: bool = False
    layout: tuple | None = None
    """The strides, then the offset; None stands for `?`."""
    element: str = "i64"

    @property
    def has_known_sizes(self):
        return all(isinstance(size, int) for size in self.sizes)

    @property
    def is_static(self):
        return self.has_known_sizes and not self.hides_sizes

    @property
    def is_plain(self):
        return self.is_static and not self.layout

    @property
    def shape(self):
        return [None if self.hides_sizes or isinstance(size, str) else size for size in self.sizes]

    @property
    def strides_and_offset(self):
        inner = [self.shape[n + 1 :] for n in range(len(self.sizes))]
        return self.layout or (*(None if None in sizes else prod(sizes) for sizes in inner), 0)

    def __str__(self):
        text = "".join(f"{_written(size)}x" for size in self.shape) + self.element
        if self.layout:
            *strides, offset = map(_written, self.layout)
            text += f", strided<[{', '.join(strides)}], offset: {offset}>"
        return f"memref<{text}>"


class Buffer(NamedTuple):
    name: str
    type: MemRef
    roots: frozenset

    def __str__(self):
        return self.name


class Owner(NamedTuple):
    """The duty to free a root, through `buffer`, if `flag` is absent or true at run time."""

    root: int
    buffer: Buffer
    flag: str | None = None


class Slot(NamedTuple):
    """A place where a buffer crosses a border: a result, a block argument or a parameter.

    The buffer is handed over if `owns`, and lent from `lenders` if there are any. Where both may
    happen, an `i1` that says which travels with it.
    """

    type: MemRef
    owns: bool
    lenders: frozenset = frozenset()

    @property
    def types(self):
        return [str(self.type), "i1"] if self.owns and self.lenders else [str(self.type)]


class Escape(NamedTuple):
    """A way back to a buffer that was stored, or whose address was taken."""

    use: object
    """Writes, given a scope and the buffer's present roots, code that reaches the buffer."""
    roots: frozenset


def types_of(slots):
    return [type for slot in slots for type in slot.types]


def commas(items):
    return ", ".join(map(str, items))


def typed(names, types):
    """`%a, %b : A, B`"""
    return f"{commas(names)} : {commas(types)}" if names else ""


def declared(names, types):
    """`%a: A, %b: B`"""
    return commas(f"{name}: {type}" for name, type in zip(names, types, strict=True))
