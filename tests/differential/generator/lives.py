"""Whole stories of one buffer, which come close to what the memory passes look for."""

from differential.generator import aliases, compute, library
from differential.generator.model import MemRef
from differential.generator.ownership import free_all
from differential.generator.regions import loop_head


def _maybe_viewed(scope, buffer):
    while scope.chance(0.35):
        declared = [library.view] * 3 if scope.style.may_write(library.view) else []
        make = scope.one_of(aliases.cast, aliases.subview, aliases.reshape, aliases.reinterpret, *declared)
        buffer = make(scope, buffer) or buffer
    return buffer


def _interlude(scope, buffer):
    """Returns whether the buffer is still usable afterwards."""
    if scope.chance(0.5):
        scope.style.statement(scope)
    return buffer in scope.buffers


def _perhaps_not(scope, write):
    """Usually here, but sometimes in a region that may not run."""
    if scope.chance(0.75):
        write(scope)
        return
    write(inner := scope.nested())
    free_all(inner)
    head = loop_head(scope) if scope.chance(0.5) else f"scf.if {scope.condition()}"
    scope.emit(f"{head} {inner.region.text()}")


def template(scope):
    """It is filled once and copied into accumulators, while other statements may get at it."""
    buffer = scope.allocate(MemRef(scope.sizes()))
    compute.fill(scope, buffer)
    for _ in range(scope.random.randint(1, 3)):
        view = _maybe_viewed(scope, buffer)
        _perhaps_not(scope, lambda scope, view=view: compute.accumulate(scope, compute.copy(scope, view)))
        if scope.chance(0.2):
            _perhaps_not(scope, lambda scope: compute.fill(scope, _maybe_viewed(scope, buffer)))
        if not _interlude(scope, buffer):
            return
    if scope.chance(0.5):
        compute.accumulate(scope, buffer)


def second_life(scope):
    """It is written again, in whole or in part, and read through a name from its first life."""
    buffer = scope.allocate(MemRef(scope.sizes()))
    view, reader = _maybe_viewed(scope, buffer), scope.one_of(buffer, _maybe_viewed(scope, buffer))
    compute.show(scope, buffer)
    if _interlude(scope, buffer):
        write = scope.one_of(compute.fill, compute.initialize, compute.accumulate, compute.keep_last)
        _perhaps_not(scope, lambda scope: write(scope, view))
        compute.show(scope, reader)


def last_read(scope):
    """One op reads it into a new buffer, and then it only waits for its free."""
    buffer = scope.allocate(MemRef(scope.sizes(), hides_sizes=scope.chance(0.1)))
    scope.initialize(buffer.roots)
    if not _interlude(scope, buffer):
        return
    source = _maybe_viewed(scope, buffer)
    if scope.chance(0.25):
        result = scope.allocate(MemRef(source.type.sizes))
        compute.elementwise_into(scope, aliases.cast(scope, result) if scope.chance(0.5) else result, [source])
        compute.show(scope, result)
    else:
        kinds = compute.elementwise, compute.copy, compute.rearrange, compute.gather, compute.two_outputs
        scope.one_of(*kinds)(scope, source)
    if all(buffer.roots.isdisjoint(owner.buffer.roots) for owner in scope.owners if owner.buffer != buffer):
        scope.forget(buffer.roots)


def aligned_input(scope):
    """A result outlives its better aligned input, and is alive beside the next buffer of that alignment."""
    type, alignment = MemRef(scope.sizes()), scope.one_of(64, 1024)
    source = scope.allocate(type, alignment=alignment)
    scope.initialize(source.roots)
    result = scope.allocate(type)
    compute.elementwise_into(scope, result, [source])
    scope.emit(f"memref.dealloc {source} : {type}")
    scope.disown(*(owner for owner in scope.owners if owner.buffer == source))
    compute.show(scope, scope.allocate(type, alignment=alignment))
    compute.show(scope, result)
