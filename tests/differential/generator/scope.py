"""A point in the program being written: what may be used there, and what must still be freed."""

from copy import copy

from differential.generator.model import Buffer, MemRef, Owner, commas
from differential.generator.text import Region

PARAMETERS = {"%p": "i1", "%q": "i1", "%r": "i1", "%n": "index", "%m": "index"}
"""Every function starts with these, so that no pass can tell which way a branch goes."""


class Scope:
    def __init__(self, module, style, depth=0):
        """The scope of a new function."""
        self.module, self.style, self.random, self.depth = module, style, style.random, depth
        self.region = Region(self.random)
        self.constants = {}
        self.buffers, self.escapes, self.scalars = [], [], []
        self.conditions = ["%p", "%q", "%r"]
        self.affine_counters = []
        self.sized_by_symbols = set()
        """The names of the buffers in this function of which `memref.dim` is a valid affine symbol."""
        self.is_parallel = False
        """Whether other iterations may run at the same time."""
        self.blank = {}
        """By root, the buffers that may be uninitialized."""
        self.owners = []
        self.outer_owners = []
        """Those of the enclosing scopes in this region, which an early exit must free as well."""
        self.exit = None
        """The terminator and slots by which to leave the region, if it may have several blocks."""

    def nested(self, owners=(), *, same_region=False):
        """It borrows all that is usable here, and takes over `owners`."""
        inner = copy(self)
        for name in "buffers", "escapes", "scalars", "conditions", "affine_counters", "blank":
            setattr(inner, name, copy(getattr(self, name)))
        inner.depth += 1
        inner.owners = list(owners)
        inner.outer_owners = [o for o in self.outer_owners + self.owners if o not in owners] if same_region else []
        if not same_region:
            inner.region, inner.exit = Region(self.random), None
        return inner

    # Choosing

    def chance(self, probability):
        return self.random.random() < probability

    def one_of(self, *options):
        return self.random.choice(options)

    def recent(self, items):
        """One of them, most often a late one; None if there is none."""
        return items[-1 - int(len(items) * self.random.random() ** 2)] if items else None

    def pick(self, fits=lambda buffer: True):
        return self.recent([buffer for buffer in self.buffers if fits(buffer)])

    def sizes(self):
        return self.random.choice(self.style.shapes)

    def loose_owners(self):
        """Those whose root no other owner's buffer may lie in: they can go first."""
        return [a for a in self.owners if not any(a.root in b.buffer.roots for b in self.owners if b is not a)]

    def movable_owners(self):
        """Those that can be handed over with no flag."""
        return [owner for owner in self.loose_owners() if not owner.flag and owner.buffer in self.buffers]

    # Writing

    def statements(self, most):
        for _ in range(self.random.randint(1, most)):
            self.style.statement(self)

    def emit(self, text):
        self.region.line(text)

    def value(self, text):
        return self.values(1, text)[0]

    def values(self, count, text):
        names = [self.module.name("%v") for _ in range(count)]
        self.emit(f"{commas(names)} = {text}" if names else text)
        return names

    def constant(self, value, type="index"):
        """Usually at the top of the function, but sometimes here, where nothing can move above it."""
        text = f"arith.constant {str(value).lower()}" + ("" if type == "i1" else f" : {type}")
        if self.chance(0.1):
            return self.value(text)
        return self.constants.setdefault(text, f"%{type}_{value}")

    def function_body(self):
        return self.region.text([f"  {name} = {text}" for text, name in self.constants.items()])

    def condition(self):
        if self.chance(0.2):
            self.conditions.append(self.value(f"arith.xori {self.recent(self.conditions)}, %q : i1"))
        return self.recent(self.conditions)

    def scalar(self):
        if self.scalars and self.chance(0.4):
            return self.recent(self.scalars)
        return self.constant(self.random.randint(2, 99), "i64")

    def indices(self, buffer):
        return commas(self.constant(self.random.randrange(size)) for size in buffer.type.sizes)

    def call(self, symbol, arguments, argument_types, result_types):
        type = f"({commas(argument_types)}) -> ({commas(result_types)})"
        if self.chance(0.2):
            callee = "call_indirect " + self.value(f"func.constant {symbol} : {type}")
        else:
            callee = f"call {symbol}"
        return self.values(len(result_types), f"func.{callee}({commas(arguments)}) : {type}")

    def print(self, scalar):
        self.emit(f"func.call @printI64({scalar}) : (i64) -> ()")

    # Buffers

    def add(self, name, type, roots):
        self.buffers.append(Buffer(name, type, frozenset(roots)))
        return self.buffers[-1]

    def own(self, name, type, flag=None, lenders=()):
        root = self.module.number()
        self.owners.append(Owner(root, self.add(name, type, {root, *lenders}), flag))
        return self.buffers[-1]

    def forget(self, roots):
        """Nothing that may lie in them is usable from here on."""
        self.buffers = [buffer for buffer in self.buffers if buffer.roots.isdisjoint(roots)]
        self.escapes = [escape for escape in self.escapes if escape.roots.isdisjoint(roots)]

    def disown(self, *owners):
        self.owners = [owner for owner in self.owners if owner not in owners]
        self.forget({owner.root for owner in owners})

    def allocate(self, type, op="memref.alloc", alignment=None):
        """A blank buffer. It is the scope's to free if it is on the heap."""
        dynamic = [size for size, written in zip(type.sizes, type.shape, strict=True) if written is None]
        sizes = [self._size(size) for size in dynamic]
        alignment = alignment or self.random.choice(self.style.alignments)
        attributes = f" {{alignment = {alignment} : i64}}" if alignment else ""
        name = self.value(f"{op}({commas(sizes)}){attributes} : {type}")
        if not self.depth or (op == "memref.alloc" and all(size in PARAMETERS for size in sizes)):
            self.sized_by_symbols.add(name)
        buffer = self.own(name, type) if op == "memref.alloc" else self.add(name, type, {self.module.number()})
        self.blank[min(buffer.roots)] = buffer
        return buffer

    def _size(self, size):
        like = self.pick(lambda buffer: size in buffer.type.sizes)
        if like and self.chance(0.5):
            return self.value(f"memref.dim {like}, {self.constant(like.type.sizes.index(size))} : {like.type}")
        return size if isinstance(size, str) else self.constant(size)

    def overwritten(self, buffer):
        """No view has an element twice, so one with its buffer's sizes covers it."""
        whole = buffer.roots, buffer.type.sizes
        self.blank = {root: blank for root, blank in self.blank.items() if (blank.roots, blank.type.sizes) != whole}

    def initialize(self, roots):
        for root in sorted(self.blank.keys() & roots):
            self.style.initialize(self, self.blank.pop(root))

    def source(self, sizes=None, fits=lambda buffer: True):
        """A buffer that may be read. A new one, if none fits."""
        buffer = self.pick(lambda buffer: sizes in (None, buffer.type.sizes) and fits(buffer))
        buffer = buffer or self.allocate(MemRef(sizes or self.sizes()))
        self.initialize(buffer.roots)
        return buffer

    def target(self, sizes, *apart_from):
        """A buffer that may be written while the others are read."""
        roots = {root for buffer in apart_from for root in buffer.roots}
        buffer = self.pick(lambda buffer: buffer.type.sizes == sizes and buffer.roots.isdisjoint(roots))
        return buffer if buffer and self.chance(self.style.reuse) else self.allocate(MemRef(sizes))
