"""One description of an op, and the forms that it can take: linalg, loops of loads and stores, vector transfers."""

from dataclasses import dataclass
from typing import NamedTuple

from differential.generator.model import Buffer, commas, declared, typed
from differential.generator.text import braced


class Sum(NamedTuple):
    """A subscript that is more than the number of one loop."""

    constant: int
    factors: tuple = ()
    """Pairs of a loop and its coefficient."""


class Access(NamedTuple):
    buffer: Buffer
    subscripts: list

    @property
    def sums(self):
        return [each if isinstance(each, Sum) else Sum(0, ((each, 1),)) for each in self.subscripts]

    def written_with(self, counters):
        def text(constant, factors):
            terms = [counters[loop] + f" * {factor}" * (factor != 1) for loop, factor in factors]
            return " + ".join(terms + [str(constant)] * bool(constant or not terms))

        return [text(*each) for each in self.sums]


def whole(buffer):
    return Access(buffer, list(range(len(buffer.type.sizes))))


class Index(NamedTuple):
    """The counter of a loop, as a float."""

    loop: int


class Lookup(NamedTuple):
    """The element of a table at the square of a loop's counter, modulo the table's size."""

    table: Buffer
    loop: int


OLD = -1
"""The element that the output had."""


@dataclass
class Nest:
    inputs: list[Access]
    output: Access
    formula: object
    """The number of an input, `OLD`, a float, a value's name, an `Index`, a `Lookup`, or `(op, *formulas)`."""
    named: str | None = None
    """The same as one named op."""

    @property
    def accesses(self):
        return [*self.inputs, self.output]

    @property
    def sizes(self):
        pairs = (zip(access.subscripts, access.buffer.type.sizes, strict=True) for access in self.accesses)
        sizes = {loop: size for each in pairs for loop, size in each if isinstance(loop, int)}
        return [sizes[loop] for loop in range(len(sizes))]

    @property
    def leaves(self):
        pending = [self.formula]
        for formula in pending:
            pending += formula[1:] if type(formula) is tuple else ()
        return [formula for formula in pending if type(formula) is not tuple]


def operands(inputs, *outputs):
    ins, outs = (typed(each, [buffer.type for buffer in each]) for each in (inputs, outputs))
    return f"ins({ins}) " * bool(inputs) + f"outs({outs})"


class Body:
    """The statements of one step."""

    def __init__(self, block, element, counter, type="f64"):
        """`element` gives the value of an operand, and `counter` that of a loop. Both may add statements."""
        self.block, self.element, self.counter, self.type = block, element, counter, type
        self.lines, self._known = [], {}

    def value(self, op):
        if op not in self._known:
            self._known[op] = self.block.name("%x")
            self.lines.append(f"{self._known[op]} = {op}")
        return self._known[op]

    def compute(self, formula):
        match formula:
            case Index(loop):
                number = self.value(f"arith.index_cast {self.counter(loop)} : index to i64")
                return self.value(f"arith.sitofp {number} : i64 to f64")
            case Lookup(table, loop):
                square = self.value(f"arith.muli {self.counter(loop)}, {self.counter(loop)} : index")
                place = self.value(f"arith.remui {square}, {self.block.index(table.type.sizes[0])} : index")
                return self.value(f"memref.load {table}[{place}] : {table.type}")
            case (op, *formulas):
                return self.value(f"arith.{op} {commas(map(self.compute, formulas))} : {self.type}")
            case int():
                return self.element(formula)
        scalar = formula if isinstance(formula, str) else self.value(f"arith.constant {formula} : f64")
        return scalar if self.type == "f64" else self.value(f"vector.broadcast {scalar} : f64 to {self.type}")


def write(block, nest, forms=None, may_skip=False):
    """Returns its output. If it `may_skip` elements, loops may start late, stop early or take longer steps."""
    form = block.random.choice(forms or block.style.forms)
    if form == "named" and nest.named:
        block.line(nest.named)
    elif form in ("named", "generic"):
        block.line(generic(block, nest.inputs, [nest.output], [nest.formula], len(nest.sizes)))
    else:
        block.line(_Loops(block, nest, form, may_skip).text())
    return nest.output.buffer


def generic(block, inputs, outputs, formulas, loop_count):
    loops = [f"d{loop}" for loop in range(loop_count)]
    maps = (f"affine_map<({commas(loops)}) -> ({commas(each.written_with(loops))})>" for each in inputs + outputs)
    kinds = ('"parallel"' if loop in outputs[0].subscripts else '"reduction"' for loop in range(loop_count))
    names = [block.name("%e") for _ in inputs + outputs]
    body = Body(block, names.__getitem__, lambda loop: body.value(f"linalg.index {loop} : index"))
    results = list(map(body.compute, formulas))
    region = braced(*body.lines, f"linalg.yield {typed(results, ['f64'] * len(results))}")
    region = region.replace("{", f"{{\n^bb0({declared(names, ['f64'] * len(names))}):", 1)
    buffers = operands([each.buffer for each in inputs], *(each.buffer for each in outputs))
    return f"linalg.generic {{indexing_maps = [{commas(maps)}], iterator_types = [{commas(kinds)}]}} {buffers} {region}"


class _Loops:
    """A nest in the form "scf", "affine", "parallel" or "vector"."""

    def __init__(self, block, nest, form, may_skip):
        self.block, self.nest, self.form = block, nest, form
        self.ranges = {loop: (0, size, 1) for loop, size in enumerate(nest.sizes)}
        self.counters = [block.name("%i") for _ in self.ranges]
        self.lanes = self._choose_lanes() if form == "vector" else {}
        """For each loop that a vector runs along, how far."""
        for loop, count in self.lanes.items():
            self.ranges[loop] = 0, nest.sizes[loop], count
            if count == nest.sizes[loop]:
                del self.ranges[loop]
                self.counters[loop] = block.index(0)
        if may_skip and self.ranges:
            loop = block.random.choice(list(self.ranges))
            _, size, step = self.ranges[loop]
            shorter = [(0, size - 1, 1)] if isinstance(size, int) and step == 1 else []
            self.ranges[loop] = block.random.choice([(step, size, step), (0, size, step + 1), *shorter])
        type = f"vector<{''.join(f'{count}x' for count in self.lanes.values())}f64>" if self.lanes else "f64"
        self.body = Body(block, self._load, self.counters.__getitem__, type)

    def _choose_lanes(self):
        nest, lanes = self.nest, {}
        if any(isinstance(leaf, Index | Lookup) for leaf in nest.leaves):
            return lanes
        for loop in nest.output.subscripts[-self.block.random.choice([1, 1, 2, 4]) :]:
            size, sums = nest.sizes[loop], [each for access in nest.accesses for each in access.sums]
            is_plain = all(dict(each.factors).get(loop, 1) == 1 for each in sums)
            if is_plain and all(access.subscripts.count(loop) < 2 for access in nest.accesses):
                lanes[loop] = size if isinstance(size, int) and self.block.chance(0.7) else 2
        return lanes

    def _place(self, access):
        if self.form == "affine":
            return f"{access.buffer}[{commas(access.written_with(self.counters))}]"
        return f"{access.buffer}[{commas(map(self._subscript, access.sums))}]"

    def _subscript(self, subscript):
        index, terms = self.block.index, []
        for loop, factor in subscript.factors:
            counter = self.counters[loop]
            terms.append(counter if factor == 1 else self.body.value(f"arith.muli {counter}, {index(factor)} : index"))
        total, *others = terms + [index(subscript.constant)] * bool(subscript.constant or not terms)
        for term in others:
            total = self.body.value(f"arith.addi {total}, {term} : index")
        return total

    def _transfer_attributes(self, access):
        dimensions = [f"d{d}" for d in range(len(access.subscripts))]
        moved = {loop: d for d, each in zip(dimensions, access.sums, strict=True) for loop, _ in each.factors}
        along = [moved.get(loop, "0") for loop in self.lanes]
        fits = (loop not in moved or self._fits(loop) for loop in self.lanes)
        map = f", permutation_map = affine_map<({commas(dimensions)}) -> ({commas(along)})>"
        return f"{{in_bounds = [{commas(fits).lower()}]{map * (along != dimensions[-len(along) :])}}}"

    def _fits(self, loop):
        start, size, step = self.ranges.get(loop, (0, self.lanes[loop], self.lanes[loop]))
        return isinstance(size, int) and all(first + self.lanes[loop] <= size for first in range(start, size, step))

    def _load(self, number):
        access = self.nest.accesses[number]
        place, type = self._place(access), access.buffer.type
        if not self.lanes:
            return self.body.value(f"{'affine' if self.form == 'affine' else 'memref'}.load {place} : {type}")
        padding, attributes = self.block.scalar(), self._transfer_attributes(access)
        return self.body.value(f"vector.transfer_read {place}, {padding} {attributes} : {type}, {self.body.type}")

    def _store(self, value):
        access = self.nest.output
        place, type = self._place(access), access.buffer.type
        if not self.lanes:
            return f"{'affine' if self.form == 'affine' else 'memref'}.store {value}, {place} : {type}"
        return f"vector.transfer_write {value}, {place} {self._transfer_attributes(access)} : {self.body.type}, {type}"

    def _bounds(self, loop):
        start, size, step = self.ranges[loop]
        return self.block.index(start), self.block.size(size), self.block.index(step)

    def text(self):
        store = self._store(self.body.compute(self.nest.formula))
        text = "\n".join([*self.body.lines, store])
        loops = self.block.shuffled(self.ranges) if self.block.chance(0.15) else list(self.ranges)
        parallel = [loop for loop in loops if loop in self.nest.output.subscripts and self.form == "parallel"]
        for loop in reversed([loop for loop in loops if loop not in parallel]):
            dialect, bounds = ("affine", self.ranges[loop]) if self.form == "affine" else ("scf", self._bounds(loop))
            text = "{}.for {} = {} to {} step {} {}".format(dialect, self.counters[loop], *bounds, braced(text))
        if parallel:
            counters = commas(self.counters[loop] for loop in parallel)
            bounds = map(commas, zip(*map(self._bounds, parallel), strict=True))
            text = "scf.parallel ({}) = ({}) to ({}) step ({}) {}".format(counters, *bounds, braced(text))
        return text
