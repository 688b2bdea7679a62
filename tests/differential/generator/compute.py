"""Statements that allocate, read and write buffers."""

from differential.generator.model import MemRef, commas, declared, typed


def allocate(scope):
    scope.allocate(MemRef(scope.sizes(), hides_sizes=scope.chance(0.15)))


def allocate_aligned(scope):
    """The assumption fails if another buffer takes this one's place."""
    source = scope.source()
    buffer = scope.allocate(MemRef(source.type.sizes), alignment=64)
    elementwise_into(scope, buffer, [source])
    show(scope, scope.add(scope.value(f"memref.assume_alignment {buffer}, 64 : {buffer.type}"), *buffer[1:]))


def allocate_on_stack(scope):
    scope.allocate(MemRef(scope.sizes()), "memref.alloca")


def global_buffer(scope):
    type = MemRef((2, 2))
    initialize(scope, scope.add(scope.value(scope.module.add_global(type)), type, {scope.module.number()}))


def show(scope, buffer=None):
    buffer = buffer or scope.source()
    scope.initialize(buffer.roots)
    if buffer.type.has_known_sizes and scope.chance(0.25):
        scope.scalars.append(scope.value(f"memref.load {buffer}[{scope.indices(buffer)}] : {buffer.type}"))
        scope.print(scope.scalars[-1])
    else:
        unranked = scope.value(f"memref.cast {buffer} : {buffer.type} to memref<*xi64>")
        scope.emit(f"func.call @printMemrefI64({unranked}) : (memref<*xi64>) -> ()")


def test_element(scope):
    """Makes a condition that is known only from here on."""
    buffer = scope.source(fits=lambda buffer: buffer.type.has_known_sizes)
    if buffer.type.has_known_sizes:
        element = scope.value(f"memref.load {buffer}[{scope.indices(buffer)}] : {buffer.type}")
        scope.conditions.append(scope.value(f"arith.cmpi slt, {element}, {scope.scalar()} : i64"))


def store(scope):
    if buffer := scope.pick(lambda buffer: buffer.type.has_known_sizes):
        scope.emit(f"memref.store {scope.scalar()}, {buffer}[{scope.indices(buffer)}] : {buffer.type}")


def _operands(inputs, outputs):
    clauses = [("ins", inputs), ("outs", outputs)]
    return " ".join(f"{word}({typed(group, [b.type for b in group])})" for word, group in clauses if group)


def _generic(scope, inputs, outputs, body, loops=None):
    """`loops` has, for each operand, a letter for each dimension. `body` maps elements to new outputs."""
    loops = loops or ["ij"[: len(buffer.type.sizes)] for buffer in inputs + outputs]
    letters = sorted(set("".join(loops)))
    maps = commas(f"affine_map<({commas(letters)}) -> ({commas(used)})>" for used in loops)
    kinds = commas('"parallel"' if letter in loops[-1] else '"reduction"' for letter in letters)
    inner, elements = scope.nested(), [scope.module.name("%e") for _ in loops]
    inner.emit(f"linalg.yield {typed(body(inner, *elements), ['i64'] * len(outputs))}")
    region = inner.region.text([f"^bb0({declared(elements, ['i64'] * len(elements))}):"])
    traits = f"{{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
    scope.emit(f"linalg.generic {traits} {_operands(inputs, outputs)} {region}")


def mix(scope, first, *others):
    """A value that depends on each of them, and on their order."""
    for other in others or [scope.scalar()]:
        first = scope.value(f"arith.{scope.one_of('subi', 'subi', 'muli')} {first}, {other} : i64")
    return first


def _finish(scope, target):
    scope.overwritten(target)
    if scope.chance(scope.style.curiosity):
        show(scope, target)


def fill(scope, target=None):
    target = target or scope.target(scope.sizes())
    value = scope.scalar()
    if scope.chance(0.8):
        scope.emit(f"linalg.fill ins({value} : i64) outs({target} : {target.type})")
    else:
        _generic(scope, [], [target], lambda inner, old: [value])
    scope.overwritten(target)


def initialize(scope, target):
    """Most often with elements that all differ, so that a mix-up shows."""

    def body(inner, old):
        index = inner.value("linalg.index 0 : index")
        if len(target.type.sizes) == 2:
            row = inner.value(f"arith.muli {index}, {inner.constant(7)} : index")
            index = inner.value(f"arith.addi {row}, {inner.value('linalg.index 1 : index')} : index")
        return [mix(inner, inner.value(f"arith.index_cast {index} : index to i64"))]

    if scope.chance(0.4):
        fill(scope, target)
    else:
        _generic(scope, [], [target], body)


def overwrite(scope):
    """Starts a buffer's next life, or, through a view, changes a part of it."""
    if target := scope.pick():
        initialize(scope, target)
        _finish(scope, target)


def copy_into(scope, target, source):
    match scope.one_of("memref", "memref", "linalg", "generic"):
        case "memref":
            scope.emit(f"memref.copy {source}, {target} : {source.type} to {target.type}")
        case "linalg":
            scope.emit(f"linalg.copy {_operands([source], [target])}")
        case "generic":
            _generic(scope, [source], [target], lambda inner, element, old: [element])
    scope.overwritten(target)


def copy(scope, source=None):
    source = source or scope.source()
    target = scope.target(source.type.sizes, source)
    copy_into(scope, target, source)
    _finish(scope, target)
    return target


def elementwise_into(scope, target, inputs):
    may_map = len({tuple(buffer.type.shape) for buffer in (*inputs, target)}) == 1
    form = scope.one_of("generic", "named", *["short map", "map"] * may_map) if len(inputs) == 2 else "generic"
    operands = _operands(inputs, [target])
    match form:
        case "generic":
            _generic(scope, inputs, [target], lambda inner, *elements: [mix(inner, *elements[:-1])])
        case "named":
            scope.emit(f"linalg.{scope.one_of('add', 'sub', 'mul')} {operands}")
        case "short map":
            scope.emit(f"linalg.map {{ arith.subi }} {operands}")
        case "map":
            inner, elements = scope.nested(), [scope.module.name("%e") for _ in range(3)]
            inner.emit(f"linalg.yield {mix(inner, *elements[:2])} : i64")
            scope.emit(f"linalg.map {operands} ({declared(elements, ['i64'] * 3)}) {inner.region.text()}")
    scope.overwritten(target)


def elementwise(scope, first=None):
    first = first or scope.source()
    inputs = [first, *(scope.source(first.type.sizes) for _ in range(scope.one_of(0, 1)))]
    is_in_place = scope.chance(0.15) and all(b == first or b.roots.isdisjoint(first.roots) for b in inputs)
    target = first if is_in_place else scope.target(first.type.sizes, *inputs)
    elementwise_into(scope, target, inputs)
    _finish(scope, target)


def two_outputs(scope, source=None):
    source = source or scope.source()
    first = scope.target(source.type.sizes, source)
    second = scope.target(source.type.sizes, source, first)
    _generic(scope, [source], [first, second], lambda inner, x, *old: [mix(inner, x), mix(inner, x)])
    _finish(scope, first)
    _finish(scope, second)


def accumulate(scope, target=None):
    """Reads its output."""
    target = target or scope.source()

    def source(*sizes):
        return scope.source(sizes, lambda buffer: buffer.roots.isdisjoint(target.roots))

    sizes, depth = target.type.sizes, scope.sizes()[-1]
    if scope.chance(0.4):
        _generic(scope, [source(*sizes)], [target], lambda inner, x, old: [mix(inner, x, old)])
    elif len(sizes) == 2:
        scope.emit(f"linalg.matmul {_operands([source(sizes[0], depth), source(depth, sizes[1])], [target])}")
    else:
        _generic(scope, [source(*sizes, depth)], [target], lambda inner, x, old: [mix(inner, old, x)], ["ij", "i"])
    _finish(scope, target)


def keep_last(scope, target=None):
    """A reduction that ignores its output, and so overwrites it unless there is nothing to reduce."""
    target = target or scope.source(fits=lambda buffer: len(buffer.type.sizes) == 1)
    if len(target.type.sizes) == 1:
        sizes = (*target.type.sizes, scope.one_of("%n", 2))
        source = scope.source(sizes, lambda buffer: buffer.roots.isdisjoint(target.roots))
        _generic(scope, [source], [target], lambda inner, x, old: [x], ["ij", "i"])
        show(scope, target)


def rearrange(scope, source=None):
    """Transposes a matrix or broadcasts a vector."""
    source = source or scope.source()
    sizes = source.type.sizes
    if len(sizes) == 2:
        target, loops, named = scope.target(sizes[::-1], source), "ji", "transpose {} permutation = [1, 0]"
    else:
        target, loops, named = scope.target((2, *sizes), source), "j", "broadcast {} dimensions = [0]"
    if not source.type.hides_sizes and not target.type.hides_sizes and scope.chance(0.4):
        scope.emit("linalg." + named.format(_operands([source], [target])))
    else:
        inputs = [source, scope.source(target.type.sizes, lambda buffer: buffer.roots.isdisjoint(target.roots))]
        _generic(scope, inputs, [target], lambda inner, x, y, old: [mix(inner, x, y)], [loops, "ij", "ij"])
    _finish(scope, target)


def gather(scope, source=None):
    """An elementwise op whose body also loads, often from the input or an alias of it."""
    source = source or scope.source()
    if table := scope.pick(lambda b: b.type.has_known_sizes and (b.roots & source.roots or scope.chance(0.2))):
        scope.initialize(table.roots)
        target, load = scope.target(source.type.sizes, source, table), f"{table}[{scope.indices(table)}]"

        def body(inner, element, old):
            return [mix(inner, element, inner.value(f"memref.load {load} : {table.type}"))]

        _generic(scope, [source], [target], body)
        _finish(scope, target)
