"""Parallel loops. An iteration reads one shared buffer, writes its own element of another, and has private ones."""

from differential.generator import affine, compute
from differential.generator.model import MemRef, commas
from differential.generator.ownership import free_all


def _iteration(scope):
    inner = scope.nested()
    inner.buffers, inner.escapes, inner.blank, inner.is_parallel = [], [], {}, True
    return inner


def _work_privately(scope, source, element):
    """Returns a scalar that depends on the work, and frees all that it allocated."""
    if scope.chance(0.6):
        private = scope.allocate(MemRef(source.type.sizes), scope.one_of(*["memref.alloc"] * 4, "memref.alloca"))
        if scope.chance(0.5):
            compute.copy_into(scope, private, source)
        else:
            compute.elementwise_into(scope, private, [source])
    scope.scalars.append(element)
    if scope.chance(0.6):
        scope.statements(2)
    if last := scope.pick(lambda buffer: buffer.type.has_known_sizes):
        scope.initialize(last.roots)
        element = compute.mix(scope, element, scope.value(f"memref.load {last}[{scope.indices(last)}] : {last.type}"))
    free_all(scope)
    return element


def _tuple(items):
    return f"({commas(items)})"


def _scf_parallel(scope, inner, counters, extents, reduced):
    zeros, ones = ([scope.constant(number) for _ in counters] for number in (0, 1))
    head = f"scf.parallel {_tuple(counters)} = {_tuple(zeros)} to {_tuple(extents)} step {_tuple(ones)}"
    if not reduced:
        return head
    combiner, a, b = inner.nested(), scope.module.name("%e"), scope.module.name("%e")
    combiner.emit(f"scf.reduce.return {combiner.value(f'arith.addi {a}, {b} : i64')} : i64")
    inner.emit(f"scf.reduce({reduced} : i64) {combiner.region.text([f'^bb0({a}: i64, {b}: i64):'])}")
    return f"{head} init ({scope.scalar()}) -> i64"


def _scf_forall(scope, inner, counters, extents, reduced):
    return f"scf.forall {_tuple(counters)} in {_tuple(extents)}"


def _affine_parallel(scope, inner, counters, extents, reduced):
    symbols = [f"symbol({extent})" for extent in extents]
    head = f"affine.parallel {_tuple(counters)} = {_tuple([0] * len(counters))} to {_tuple(symbols)}"
    if not reduced:
        return head
    inner.emit(f"affine.yield {reduced} : i64")
    return f'{head} reduce ("addi") -> (i64)'


def loop(scope):
    """It may also sum up what it stores."""
    write_head = scope.one_of(_scf_parallel, _scf_parallel, _scf_forall, _affine_parallel)
    source = scope.source()
    target = scope.target(source.type.sizes, source)
    extents = [affine.extent(scope, source, n) for n in range(len(source.type.sizes))]
    inner, counters = _iteration(scope), [scope.module.name("%i") for _ in extents]
    if write_head is _affine_parallel:
        element = affine.load(inner, source, counters, extents)
    else:
        element = inner.value(f"memref.load {source}[{commas(counters)}] : {source.type}")
    element = _work_privately(inner, source, element)
    inner.emit(f"memref.store {element}, {target}[{commas(counters)}] : {target.type}")
    reduced = element if write_head is not _scf_forall and scope.chance(0.5) else None
    head = write_head(scope, inner, counters, extents, reduced)
    for total in scope.values(1 if reduced else 0, f"{head} {inner.region.text()}"):
        scope.print(total)
    scope.overwritten(target)
    compute.show(scope, target)
