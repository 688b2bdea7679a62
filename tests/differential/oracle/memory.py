"""Allocations, views of them, and the heap."""

from collections import Counter
from itertools import count
from math import gcd, prod

POISON = None
"""What a new buffer holds. Arithmetic passes it on; printing it or branching on it is a fault."""

ELEMENT_BYTES = 8


class Fault(Exception):
    """The program did something undefined."""

    op = None


class Allocation:
    def __init__(self, name, kind, size, address, alignment, element_bytes):
        self.name = name
        """That of the value that the allocating op defines."""
        self.kind = kind
        self.size = size
        self.address = address
        self.bytes = size * element_bytes
        self.alignment = alignment or ELEMENT_BYTES
        self.padding = alignment or 0
        """The LLVM lowering asks `malloc` for this much more, so that it can round the address up."""
        self.is_live = True
        self.storage = [POISON] * size
        self.parts = []
        """For an arena, the buffers that have their bytes in it now."""
        self.arena = None
        self.is_overlaid = False

    def claim(self):
        """A part takes its bytes at its first access. One that loses them must never be accessed again."""
        if self.is_overlaid:
            raise Fault("two live buffers overlap")
        self.arena.cells  # noqa: B018 - the arena must be there too
        if self.bytes and self not in self.arena.parts:
            for other in self.arena.parts:
                other.is_overlaid = self.address - other.bytes < other.address < self.address + self.bytes
            self.arena.parts = [self, *(other for other in self.arena.parts if not other.is_overlaid)]

    @property
    def cells(self):
        if self.arena:
            self.claim()
        if not self.is_live:
            raise Fault("use after free" if self.kind == "heap" else "use of a stack buffer after its scope")
        return self.storage


class View:
    """A memref. As in compiled code, its sizes and address outlast its allocation."""

    def __init__(self, allocation, sizes, strides=None, offset=0):
        self.allocation = allocation
        self.sizes = tuple(sizes)
        self.strides = tuple(strides or (prod(sizes[n + 1 :]) for n in range(len(sizes))))
        self.offset = offset

    def distance(self, indices):
        """From the first element."""
        distance = 0
        for index, size, stride in zip(indices, self.sizes, self.strides, strict=True):
            if not 0 <= index < size:
                raise Fault("access out of bounds")
            distance += index * stride
        return distance

    def placed(self, distances):
        """The positions of some elements in the allocation."""
        found = [self.offset + distance for distance in distances]
        if found and not 0 <= min(found) <= max(found) < self.allocation.size:
            raise Fault("access outside the allocation")
        return found

    def position(self, indices):
        position = self.offset + self.distance(indices)
        if not 0 <= position < self.allocation.size:
            raise Fault("access outside the allocation")
        return position

    def positions(self):
        """Of every element, in row-major order."""
        found = [0]
        for size, stride in zip(self.sizes, self.strides, strict=True):
            found = [start + n * stride for start in found for n in range(size)]
        return self.placed(found)

    def load(self, indices):
        return self.allocation.cells[self.position(indices)]

    def store(self, indices, value):
        self.allocation.cells[self.position(indices)] = value

    def read(self):
        cells = self.allocation.cells
        return [cells[position] for position in self.positions()]

    def write(self, values):
        cells = self.allocation.cells
        for position, value in zip(self.positions(), values, strict=False):
            cells[position] = value


class Memory:
    def __init__(self):
        self.heap_bytes = Counter()
        """By the name of the allocation."""
        self.freed_names = set()
        self.peak_bytes = self.peak_buffer_bytes = 0
        self._padded_heap_bytes = self._buffer_bytes = 0
        self.by_address = {}
        self._new_addresses = count(1 << 32, 1 << 32)
        self._freed_addresses = []

    def allocate(self, name, kind, sizes, alignment=None, element_bytes=ELEMENT_BYTES):
        """`kind` is "heap", "stack" or "global". The heap hands out the address that was freed last."""
        reuses = kind == "heap" and self._freed_addresses
        address = self._freed_addresses.pop() if reuses else next(self._new_addresses)
        allocation = self.by_address[address] = Allocation(name, kind, prod(sizes), address, alignment, element_bytes)
        self._count(allocation, +1)
        return View(allocation, sizes)

    def part_of(self, arena, name, offset, sizes, element_bytes):
        """A new buffer in some bytes of another."""
        part = Allocation(name, "arena", prod(sizes), arena.address + offset, None, element_bytes)
        if not 0 <= offset <= arena.bytes - part.bytes:
            raise Fault("a view reaches outside its arena")
        if offset % (element_bytes & -element_bytes):
            raise Fault("the buffer is not aligned")
        part.arena, part.alignment = arena, gcd(arena.alignment, offset)
        return View(part, sizes)

    @staticmethod
    def scalar(value):
        """A view of rank 0 that holds it, and takes no memory."""
        view = View(Allocation(None, "register", 1, None, None, 0), ())
        view.store((), value)
        return view

    def _count(self, allocation, sign):
        if allocation.kind != "global":
            self._buffer_bytes += sign * allocation.bytes
            self.peak_buffer_bytes = max(self.peak_buffer_bytes, self._buffer_bytes)
        if allocation.kind == "heap":
            self.heap_bytes[allocation.name] += sign * allocation.bytes
            self._padded_heap_bytes += sign * (allocation.bytes + allocation.padding)
            self.peak_bytes = max(self.peak_bytes, self._padded_heap_bytes)

    def release(self, allocation):
        allocation.is_live = False
        self._count(allocation, -1)

    def free(self, view):
        allocation = view.allocation
        if allocation.kind != "heap":
            raise Fault(f"free of a {allocation.kind} buffer")
        if not allocation.is_live:
            raise Fault("double free")
        self.release(allocation)
        self.freed_names.add(allocation.name)
        self._freed_addresses.append(allocation.address)
