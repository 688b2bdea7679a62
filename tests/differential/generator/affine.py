"""Affine loops and branches."""

from differential.generator import compute, regions
from differential.generator.model import MemRef, commas
from differential.generator.ownership import free_all
from differential.generator.text import braced


def extent(scope, buffer, dimension):
    """A valid affine symbol that holds one of the buffer's sizes."""
    size = buffer.type.sizes[dimension]
    if buffer.name in scope.sized_by_symbols and scope.chance(0.8):
        return scope.value(f"memref.dim {buffer}, {scope.constant(dimension)} : {buffer.type}")
    return size if isinstance(size, str) else scope.constant(size)


def _condition(scope):
    """A set with its operands."""
    if scope.affine_counters and scope.chance(0.7):
        constraint = scope.one_of("d0 mod 2 == 0", "s0 - d0 - 2 >= 0")
        return f"affine_set<(d0)[s0] : ({constraint})>({scope.recent(scope.affine_counters)})[%m]"
    return f"affine_set<()[s0] : (s0 - 2 >= 0)>()[{scope.one_of('%n', '%m')}]"


def if_(scope):
    regions.branch(scope, "affine", _condition)


def for_(scope):
    def head(scope, inner, counter):
        inner.affine_counters.append(counter)
        upper = scope.one_of("%n", "%m", "2", "min affine_map<()[s0] -> (s0 * 2, 3)>()[%m]")
        return f"affine.for {counter} = 0 to {upper}{scope.one_of('', '', ' step 2')}"

    regions.counted_loop(scope, "affine", head)


def _subscript(scope, counter, size):
    """Forwards or backwards."""
    match scope.one_of("forwards", "forwards", "backwards", "applied"):
        case "backwards":
            return f"symbol({size}) - {counter} - 1"
        case "applied":
            return scope.value(f"affine.apply affine_map<(d0)[s0] -> (s0 - d0 - 1)>({counter})[{size}]")
    return counter


def load(scope, source, counters, extents):
    subscripts = [_subscript(scope, counter, size) for counter, size in zip(counters, extents, strict=True)]
    return scope.value(f"affine.load {source}[{commas(subscripts)}] : {source.type}")


def nest(scope, source=None):
    """An elementwise op as loops. Under a condition it writes only some elements."""
    source = source or scope.source()
    target, is_partial = scope.target(source.type.sizes, source), scope.chance(0.25)
    extents = [extent(scope, scope.one_of(source, source, target), n) for n in range(len(source.type.sizes))]
    inner, counters = scope.nested(), [scope.module.name("%i") for _ in extents]
    inner.affine_counters += counters
    element = compute.mix(inner, load(inner, source, counters, extents))
    store = f"affine.store {element}, {target}[{commas(counters)}] : {target.type}"
    inner.emit(f"affine.if {_condition(inner)} {braced(store)}" if is_partial else store)
    text = f"affine.for {counters[-1]} = 0 to {extents[-1]} {inner.region.text()}"
    if len(counters) == 2:
        text = f"affine.for {counters[0]} = 0 to {extents[0]} {braced(text)}"
    scope.emit(text)
    if not is_partial:
        scope.overwritten(target)
    compute.show(scope, target)


def symbol_from_result(scope):
    """A loop's bound is the size of an op's result. That of its dying input is equal, but is no symbol."""
    inner, sizes = scope.nested(), scope.one_of(("%n",), ("%m",), (2, "%n"))
    disguised = inner.value(f"arith.select %p, {sizes[-1]}, {sizes[-1]} : index")
    type = MemRef(sizes)
    source = inner.own(inner.value(f"memref.alloc({disguised}) : {type}"), type)
    compute.initialize(inner, source)
    result = inner.allocate(type)
    compute.elementwise_into(inner, result, [source])
    inner.forget(source.roots)
    nest(inner, result)
    free_all(inner)
    scope.emit(f"affine.for {scope.module.name('%i')} = 0 to 2 {inner.region.text()}")
