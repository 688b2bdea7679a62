"""Statements with regions: structured control flow and tasks."""

from differential.generator import compute
from differential.generator.model import MemRef, Slot, commas, declared, typed, types_of
from differential.generator.ownership import close, free_all, plan_slots, receive, send


def some_owners(scope):
    """For each arm of a branch to free or pass on."""
    return [owner for owner in scope.movable_owners() if scope.chance(0.25)]


def leave(scope, terminator, slots):
    scope.emit(f"{terminator} {typed(close(scope, slots), types_of(slots))}")


def with_results(scope, slots, head, tail):
    types = types_of(slots)
    receive(
        scope, slots, scope.values(len(types), f"{head} -> ({commas(types)}) {tail}" if types else f"{head} {tail}")
    )


def enter_iteration(scope, counter):
    """Lets branches go different ways in different iterations."""
    if scope.chance(0.5):
        scope.conditions.append(scope.value(f"arith.cmpi eq, {counter}, {scope.constant(scope.one_of(0, 1))} : index"))


def trip_count(scope):
    return scope.one_of("%n", "%m", None) or scope.constant(2)


def loop_head(scope, counter=None):
    counter = counter or scope.module.name("%i")
    return f"scf.for {counter} = {scope.constant(0)} to {trip_count(scope)} step {scope.constant(1)}"


def _body(scope, terminator, slots, header=()):
    scope.statements(3)
    leave(scope, terminator, slots)
    return scope.region.text(header)


def if_(scope):
    branch(scope, "scf", lambda scope: scope.condition())


def branch(scope, dialect, write_condition):
    given = some_owners(scope)
    slots = plan_slots(scope, leaving=given)
    count = 2 if given or slots else scope.one_of(1, 2)
    arms = [_body(scope.nested(given), f"{dialect}.yield", slots) for _ in range(count)]
    scope.disown(*given)
    with_results(scope, slots, f"{dialect}.if {write_condition(scope)}", " else ".join(arms))


def execute_region(scope):
    given = some_owners(scope)
    slots = plan_slots(scope, leaving=given)
    inner = scope.nested(given)
    inner.exit = "scf.yield", slots
    body = _body(inner, *inner.exit)
    scope.disown(*given)
    with_results(scope, slots, "scf.execute_region", body)


def _assignments(names, values):
    return commas(f"{name} = {value}" for name, value in zip(names, values, strict=True))


def for_(scope):
    counted_loop(scope, "scf", lambda scope, inner, counter: loop_head(scope, counter))


def counted_loop(scope, dialect, write_head):
    slots = plan_slots(scope)
    initial, inner, counter = send(scope, slots), scope.nested(), scope.module.name("%i")
    head = write_head(scope, inner, counter)
    if slots:
        head += f" iter_args({_assignments(receive(inner, slots), initial)})"
    enter_iteration(inner, counter)
    with_results(scope, slots, head, _body(inner, f"{dialect}.yield", slots))


def for_through_memory(scope):
    """Each iteration finds the buffer of the one before in a cell."""
    slot = Slot(MemRef(scope.sizes()), owns=True)
    cell_type = f"memref<{slot.type}>"
    cell = f"{scope.value(f'memref.alloca() : {cell_type}')}[] : {cell_type}"
    scope.emit(f"memref.store {send(scope, [slot])[0]}, {cell}")
    inner = scope.nested()
    receive(inner, [slot], [inner.value(f"memref.load {cell}")])
    inner.statements(3)
    inner.emit(f"memref.store {send(inner, [slot])[0]}, {cell}")
    free_all(inner)
    scope.emit(f"{loop_head(scope)} {inner.region.text()}")
    receive(scope, [slot], [scope.value(f"memref.load {cell}")])


def while_(scope):
    slots = plan_slots(scope)
    types, initial = ["index", *types_of(slots)], [scope.constant(0), *send(scope, slots)]

    before, counter = scope.nested(), scope.module.name("%i")
    head = f"scf.while ({_assignments([counter, *receive(before, slots)], initial)})"
    if scope.chance(0.5):
        before.statements(2)
    goes_on = before.value(f"arith.cmpi slt, {counter}, {trip_count(before)} : index")
    before.emit(f"scf.condition({goes_on}) {typed([counter, *close(before, slots)], types)}")

    after, counter = scope.nested(), scope.module.name("%i")
    label = f"^bb0({declared([counter, *receive(after, slots)], types)}):"
    enter_iteration(after, counter)
    after.statements(2)
    following = after.value(f"arith.addi {counter}, {after.constant(1)} : index")
    after.emit(f"scf.yield {typed([following, *close(after, slots)], types)}")

    text = f"{head} : ({commas(types)}) -> ({commas(types)}) {before.region.text()} do {after.region.text([label])}"
    receive(scope, slots, scope.values(len(types), text)[1:])


def task(scope):
    """Until the task is awaited, nothing else touches its buffers."""
    source = scope.source()
    target = scope.target(source.type.sizes, source)
    inner = scope.nested()
    compute.elementwise_into(inner, target, [source])
    inner.emit("async.yield")
    launch = f"async.execute {inner.region.text()}"
    if scope.chance(0.2):
        around = scope.nested()
        around.emit(f"scf.yield {around.value(launch)} : !async.token")
        launch = f"scf.execute_region -> !async.token {around.region.text()}"
    token = scope.value(launch)
    wait = f"async.await {token} : !async.token"

    match scope.one_of("token", "token", "chain", "group", "sometimes early", "another"):
        case "chain":
            wait = f"async.await {scope.value(f'async.execute [{token}] {_EMPTY_TASK}')} : !async.token"
        case "group":
            group = scope.value(f"async.create_group {scope.constant(1)} : !async.group")
            scope.value(f"async.add_to_group {token}, {group} : !async.token")
            wait = f"async.await_all {group}"
        case "sometimes early":
            scope.emit(f"scf.if {scope.condition()} {{\n  {wait}\n}}")
        case "another":
            scope.emit(f"async.await {scope.value(f'async.execute {_EMPTY_TASK}')} : !async.token")

    meanwhile = scope.nested(same_region=True)
    meanwhile.exit = None
    meanwhile.forget(source.roots | target.roots)
    meanwhile.statements(2)
    free_all(meanwhile)
    scope.emit(wait)
    scope.overwritten(target)


_EMPTY_TASK = "{\n  async.yield\n}"
