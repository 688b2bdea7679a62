"""Statements that free buffers or pass on the duty to, and the slots by which buffers cross borders."""

from differential.generator import aliases, compute, library
from differential.generator.model import MemRef, Slot, commas, typed

# Freeing


def _dealloc(scope, buffer):
    if scope.style.may_write(library.free) and buffer.type == scope.style.library_type and scope.chance(0.5):
        library.dealloc(scope, buffer)
        return
    if scope.chance(0.1):
        buffer = aliases.base_buffer(scope, buffer)
    scope.emit(f"memref.dealloc {buffer} : {buffer.type}")


def _dealloc_if(scope, condition, owner):
    inner = scope.nested()
    if owner.buffer in scope.buffers and scope.chance(0.2):
        compute.show(inner, owner.buffer)
    _dealloc(inner, owner.buffer)
    scope.emit(f"scf.if {condition} {inner.region.text()}")


def _dealloc_together(scope, owners, retained=()):
    """With `bufferization.dealloc`. A retained buffer takes over the duty for what it turns out to be."""
    listed = [(owner.buffer, owner.flag or scope.constant(True, "i1")) for owner in owners]
    certain = {owner.root for owner in owners if not owner.flag}
    if scope.chance(0.3) and (extra := scope.pick()):
        listed.append((extra, scope.condition() if extra.roots <= certain else scope.constant(False, "i1")))
    buffers = [aliases.base_buffer(scope, b) if b.type.layout or scope.chance(0.2) else b for b, _ in listed]
    text = f"bufferization.dealloc ({typed(buffers, [b.type for b in buffers])}) if ({commas(c for _, c in listed)})"
    for buffer in retained:
        scope.initialize(buffer.roots)
    if retained:
        text += f" retain ({typed(retained, [buffer.type for buffer in retained])})"
    flags = scope.values(len(retained), text)
    scope.disown(*owners)
    for buffer, flag in zip(retained, flags, strict=True):
        scope.own(buffer.name, buffer.type, flag, buffer.roots - {owner.root for owner in owners})
        if scope.chance(0.3):
            scope.print(scope.value(f"arith.extui {flag} : i1 to i64"))


def _some_live_owners(scope):
    owners = [owner for owner in scope.loose_owners() if owner.buffer in scope.buffers]
    return scope.random.sample(owners, min(len(owners), scope.random.randint(1, 3)))


def _use_indirectly(scope, owner):
    """Makes the last use one that only alias analysis can connect with the free."""
    if scope.chance(0.7) and (escape := scope.recent([e for e in scope.escapes if owner.root in e.roots])):
        escape.use(scope, escape.roots)
    elif scope.chance(0.3) and (alias := scope.pick(lambda b: owner.root in b.roots and b != owner.buffer)):
        compute.show(scope, alias)


def free(scope):
    if not scope.owners:
        return
    owner = scope.random.choice(scope.loose_owners())
    _use_indirectly(scope, owner)
    if scope.chance(scope.style.leaks):
        scope.disown(owner)
    elif scope.chance(scope.style.ownership_ops) and (owners := _some_live_owners(scope)):
        _dealloc_together(scope, owners)
    elif owner.flag:
        _dealloc_if(scope, owner.flag, owner)
        scope.disown(owner)
    else:
        _dealloc(scope, owner.buffer)
        scope.disown(owner)


def free_all(scope):
    while scope.owners:
        free(scope)


def free_unless_retained(scope):
    if owners := _some_live_owners(scope):
        first = scope.pick(lambda buffer: owners[0].root in buffer.roots or scope.chance(0.2))
        second = scope.pick(lambda buffer: buffer.roots.isdisjoint(first.roots) and scope.chance(0.2))
        _dealloc_together(scope, owners, [first, second] if second else [first])


def free_now_or_later(scope):
    if owner := scope.recent(scope.movable_owners()):
        condition = scope.condition()
        _dealloc_if(scope, condition, owner)
        scope.disown(owner)
        scope.owners.append(
            owner._replace(flag=scope.value(f"arith.xori {condition}, {scope.constant(True, 'i1')} : i1"))
        )


# Changing owners


def clone(scope):
    source = scope.source(fits=lambda buffer: not buffer.type.layout)
    scope.own(scope.value(f"bufferization.clone {source} : {source.type} to {source.type}"), source.type)


def realloc(scope):
    vectors = [o for o in scope.movable_owners() if o.buffer.type.is_plain and len(o.buffer.type.sizes) == 1]
    if not (owner := scope.recent(vectors)):
        return
    old, size = owner.buffer, scope.one_of(2, 4, 6)
    type = MemRef((size,), hides_sizes=size < old.type.sizes[0])  # MLIR cannot lower a static one that shrinks.
    operands = f"{old}({scope.constant(size)})" if type.hides_sizes else old
    scope.initialize(old.roots)
    scope.disown(owner)
    new = scope.own(scope.value(f"memref.realloc {operands} : {old.type} to {type}"), type)
    for index in range(old.type.sizes[0], size):
        scope.emit(f"memref.store {scope.scalar()}, {new}[{scope.constant(index)}] : {type}")


def exchange(scope):
    """Two buffers may swap names, and are freed by the new ones. The old ones stay in use."""
    owners = scope.movable_owners()
    pairs = [(a, b) for a in owners for b in owners if a != b and a.buffer.type == b.buffer.type]
    if not pairs:
        return
    old = scope.recent(pairs)
    (a, b), roots = (owner.buffer for owner in old), {owner.root for owner in old}
    scope.initialize(roots)
    if scope.chance(0.5):
        condition = scope.condition()
        names = [scope.value(f"arith.select {condition}, {x}, {y} : {a.type}") for x, y in ((a, b), (b, a))]
    else:
        i, x, y = (scope.module.name("%a") for _ in range(3))
        loop = f"scf.for {i} = {scope.constant(0)} to %m step {scope.constant(1)} iter_args({x} = {a}, {y} = {b})"
        types = commas([a.type] * 2)
        names = scope.values(2, f"{loop} -> ({types}) {{\n  scf.yield {y}, {x} : {types}\n}}")
    scope.owners = [owner for owner in scope.owners if owner not in old]
    either = {root for name in names for root in scope.own(name, a.type).roots}
    for items in scope.buffers, scope.escapes:
        items[:] = [item._replace(roots=item.roots - roots | either) if item.roots & roots else item for item in items]


# Crossing borders


def plan_slots(scope, most=2, leaving=()):
    """Some slots, to which the owners that are `leaving` lend nothing."""
    gone, slots = {owner.root for owner in leaving}, []
    for _ in range(scope.random.randint(0, most)):
        lender = scope.pick(lambda buffer: buffer.roots.isdisjoint(gone))
        if not lender or scope.chance(0.35):
            like = scope.recent([*scope.movable_owners(), *leaving])
            slots.append(
                Slot(like.buffer.type if like and not like.buffer.type.layout else MemRef(scope.sizes()), True)
            )
            continue
        alike = [b for b in scope.buffers if b.type == lender.type and b.roots.isdisjoint(gone) and scope.chance(0.6)]
        lenders = lender.roots.union(*(buffer.roots for buffer in alike))
        scope.initialize(lenders)
        slots += [Slot(lender.type, not lender.type.layout and scope.chance(0.3), lenders)] * scope.one_of(1, 1, 2)
    return slots


def send(scope, slots):
    """The values for these slots. What is handed over is no longer usable."""
    lent = {root for slot in slots for root in slot.lenders}
    return [name for slot in slots for name in _send(scope, slot, lent)]


def _send(scope, slot, lent):
    loan = scope.pick(lambda buffer: buffer.type == slot.type and buffer.roots <= slot.lenders)
    if not slot.owns:
        return [loan.name]
    if loan and scope.chance(0.4):
        return [loan.name, scope.constant(False, "i1")]

    def fits(owner):
        is_free_to_go = owner.root not in lent and owner.buffer.roots - {owner.root} <= slot.lenders
        is_usable = owner.buffer in scope.buffers and owner.buffer.type == slot.type
        return is_free_to_go and is_usable and (slot.lenders or not owner.flag)

    if not (owner := scope.recent([owner for owner in scope.loose_owners() if fits(owner)])):
        scope.allocate(slot.type)
        owner = scope.owners[-1]
    scope.initialize(owner.buffer.roots)
    scope.disown(owner)
    return [owner.buffer.name, owner.flag or scope.constant(True, "i1")] if slot.lenders else [owner.buffer.name]


def receive(scope, slots, names=None):
    """Makes the values that arrive in these slots usable, and returns their names."""
    names = names or [scope.module.name("%a") for slot in slots for _ in slot.types]
    arriving = iter(names)
    for slot in slots:
        if slot.owns:
            scope.own(next(arriving), slot.type, next(arriving) if slot.lenders else None, slot.lenders)
        else:
            scope.add(next(arriving), slot.type, slot.lenders)
    return names


def close(scope, slots):
    """Ends a scope: sends what leaves it, and frees the rest."""
    names = send(scope, slots)
    free_all(scope)
    return names
