"""Statements that hold others: loops, branches and calls."""

from differential.generator.text import braced
from differential.tensors import movement, views
from differential.tensors.arithmetic import add_into
from differential.tensors.block import Block, Function
from differential.tensors.nests import Nest, whole, write


def _loop(block, counter, count=None):
    """One of `%n` turns may be empty."""
    count = count or block.random.choice([2, 3, "%n", "%n"])
    return f"scf.for {counter} = {block.index(0)} to {block.index(count)} step {block.index(1)}"


def _state(block, suits=lambda sizes: True, otherwise=None):
    source = block.take(suits, otherwise)
    return source if block.is_writable(source) and block.chance(0.5) else movement.copied(block, source)


def _next_value(body, state):
    """Some statements that start from the state, and a new buffer of its shape that depends on them all."""
    body.made(state)
    body.style.statements(body, 1, 2)
    alike = [buffer for buffer in body.unread if buffer.type.sizes == state.type.sizes]
    result = body.use(alike[-1]) if alike else state
    if result.roots & state.roots or not body.is_writable(result):
        result = write(body, Nest([whole(result)], whole(body.allocate(state.type.sizes)), ("mulf", 0, 0.7)))
    while body.unread:
        add_into(body, body.unread.pop(), result)
    return result


def _advance(body, state):
    """In two phases, it has scratch that is needed in turn."""
    for _ in range(body.random.choice([1, 2])):
        body.buffers = list(body.outer.buffers)
        movement.copy_to(body, _next_value(body, state), state)
    return braced(*body.close())


def time_loop(block):
    """It updates a buffer in place. Its scratch may have been hoisted, and one buffer may be for the next turn."""
    state = _state(block)
    body = Block(block.function, block, hoists=block.chance(0.7))
    counter = block.name("%t")
    if block.chance(0.25):
        previous, later = block.allocate(state.type.sizes), Block(block.function, body)
        add_into(later, previous, state)
        is_later = body.value(f"arith.cmpi sgt, {counter}, {block.index(0)} : index")
        body.line(f"scf.if {is_later} {braced(*later.close())}")
        movement.copy_to(body, state, previous)
    block.line(f"{_loop(block, counter)} {_advance(body, state)}")
    block.made(state)


def row_loop(block):
    """Each turn works on one row, as a loop over layers or over slices does."""
    state = _state(block, lambda sizes: len(sizes) > 1 and 1 not in sizes, [3, 2])
    body, counter = Block(block.function, block, hoists=block.chance(0.5)), block.name("%t")
    d = block.random.randrange(len(state.type.sizes))
    row = views.along(body, state, d, counter, 1, drops=block.chance(0.5))
    block.line(f"{_loop(block, counter, state.type.sizes[d])} {_advance(body, row)}")
    block.made(state)


def branch(block):
    state = _state(block)
    block.line(f"scf.if %p {_advance(Block(block.function, block, hoists=block.chance(0.3)), state)}")
    block.made(state)


def overwrite_perhaps(block):
    """In a loop that may be empty, or in a branch, so the old value may last."""
    state, body = _state(block), Block(block.function, block)
    if block.chance(0.5):
        movement.fill(body, state)
    else:
        movement.copy_to(body, block.input(state.type.sizes), state)
    header = _loop(block, block.name("%t"), "%n") if block.chance(0.7) else "scf.if %p"
    block.line(f"{header} {braced(*body.close())}")
    block.made(state)


def _guarded_free(block, buffer, flag):
    if block.chance(0.5):
        return f"scf.if {flag} {braced(f'memref.dealloc {buffer} : {buffer.type}')}"
    base, rank = block.name("%base"), len(buffer.type.sizes)
    types = "memref<f64>" + ", index" * (1 + 2 * rank)
    metadata = f"{base}:{2 + 2 * rank} = memref.extract_strided_metadata {buffer} : {buffer.type} -> {types}"
    return f"{metadata}\nscf.if {flag} {braced(f'memref.dealloc {base}#0 : memref<f64>')}"


def _first_value(block):
    first = block.take()
    if first.type.layout or not block.is_writable(first) or block.chance(0.3):
        return movement.copy_to(block, first, block.allocate(first.type.sizes))
    return first


def carrying_loop(block):
    """As mlir-opt leaves it, with a flag that says whether the loop owns its buffer.

    Each turn hands on a new buffer, or scratch from outside, which it may overwrite too early to be given a new one.
    """
    first = _first_value(block)
    type, body = first.type, Block(block.function, block)
    scratch = block.allocate(type.sizes) if block.chance(0.35) else None
    lenders = first.roots | (scratch.roots if scratch else set())
    carried, result, owns, owns_result = map(block.name, ["%carried", "%b", "%owns", "%owns"])
    true, false = (block.function.constant(f"arith.constant {word}", f"%{word}") for word in ("true", "false"))
    carried = body.buffer(carried, type, {carried, *lenders})
    following = _called(body, carried) if block.chance(0.2) else _next_value(body, carried)
    if block.chance(0.2):  # The first value is written under its own name, once the first turn has read it.
        add_into(body, movement.fill(body, first), following)
    following = movement.copy_to(body, following, scratch) if scratch else movement.owned(body, following)
    if scratch and block.chance(0.3):
        add_into(body, carried, scratch)
    yielded = f"scf.yield {following}, {false if scratch else true} : {type}, i1"
    lines = [*body.close([following]), _guarded_free(body, carried, owns), yielded]
    header = f"{_loop(block, block.name('%t'))} iter_args({carried} = {first}, {owns} = {false}) -> ({type}, i1)"
    block.line(f"{result}, {owns_result} = {header} {braced(*lines)}")
    result = block.made(block.buffer(result, type, {result, *lenders}))
    block.frees[result.name] = _guarded_free(block, result, owns_result)


def swapping_loop(block):
    """Each turn writes the next value to the spare buffer, and the two change places."""
    first = _first_value(block)
    type, body, spare = first.type, Block(block.function, block), block.allocate(first.type.sizes)
    names = map(block.name, ["%old", "%new", "%b", "%b"])
    old, new, result, unused = (block.buffer(name, type, first.roots | spare.roots) for name in names)
    movement.copy_to(body, _next_value(body, old), new)
    header = f"{_loop(block, block.name('%t'))} iter_args({old} = {first}, {new} = {spare}) -> ({type}, {type})"
    block.line(f"{result}, {unused} = {header} {braced(*body.close(), f'scf.yield {new}, {old} : {type}, {type}')}")
    block.made(result)


def call(block):
    block.made(_called(block, _state(block)))


def _called(block, source):
    """The callee returns a new buffer. It may only read its first argument, or write it too."""
    if source.type.layout:
        source = movement.copy_to(block, source, block.allocate(source.type.sizes))
    callee = Function(block.function.module, block.style, block.name("@helper"))
    body = Block(callee)
    result = movement.owned(body, _next_value(body, body.argument(source.type.sizes)))
    callee.finish(body, [result], "private ")
    others = [block.argument(argument.type.sizes) for argument in callee.arguments[1:]]
    name = block.value(callee.call([source, *others], [result]), "%b")
    return block.own(block.buffer(name, result.type))
