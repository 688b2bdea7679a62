"""Nests of `scf.if` that only free. They hold much the same ops, and differ in when the free runs."""

from differential.generator.ownership import free_all
from differential.generator.text import braced

_FREE = "free"
# A nest is (then, else), an arm a list of frees and nests, and None a missing arm.
_LOOKALIKES = [([([], None)], [_FREE]), ([([], []), _FREE], None)]
"""They list the same ops in the same order, terminators included."""
_NESTS = [
    *_LOOKALIKES,
    ([([], None), _FREE], None),
    ([([_FREE], None)], None),
    ([([], [_FREE])], None),
    ([([_FREE], [])], None),
    ([([_FREE], None)], [_FREE]),
    ([], [([_FREE], None)]),
]


def _text(item, conditions, free):
    if item == _FREE:
        return free
    arms = [braced(*(_text(inner, conditions[1:], free) for inner in arm)) for arm in item if arm is not None]
    return f"scf.if {conditions[0]} {' else '.join(arms)}"


def _survives(scope, arm, conditions):
    """An `i1` that is true if the arm does not free."""
    if not arm or _FREE in arm:
        return scope.constant(not arm, "i1")
    (nest,) = arm
    then, otherwise = (_survives(scope, inner, conditions[1:]) for inner in nest)
    return scope.value(f"arith.select {conditions[0]}, {then}, {otherwise} : i1")


def nested(scope):
    """Each arm of a branch has a nest. What neither frees is freed later, under a flag."""
    if not scope.movable_owners():
        scope.source()
    if not (owner := scope.recent(scope.movable_owners())):
        return
    scope.disown(owner)
    conditions = scope.random.sample(scope.conditions, 3)
    free = f"memref.dealloc {owner.buffer} : {owner.buffer.type}"
    nests = scope.one_of(scope.random.sample(_LOOKALIKES, 2), scope.random.choices(_NESTS, k=2))
    arms = []
    for nest in nests:
        arm = scope.nested()
        arm.emit(_text(nest, conditions[1:], free))
        if scope.chance(0.5):
            arm.statements(1)
            free_all(arm)
        arms.append(arm.region.text())
    scope.emit(f"scf.if {conditions[0]} {' else '.join(arms)}")
    scope.owners.append(owner._replace(flag=_survives(scope, [[[nest] for nest in nests]], conditions)))
