"""Statements that compute nothing: fills, copies, transposes, padding, concatenations and views."""

from differential.tensors import views
from differential.tensors.block import floats, volume
from differential.tensors.nests import OLD, Access, Nest, operands, whole, write


def static_dimensions(sizes, least=1):
    return [d for d, size in enumerate(sizes) if isinstance(size, int) and size >= least]


def fill(block, target):
    scalar = block.scalar()
    named = f"linalg.fill ins({scalar} : f64) outs({target} : {target.type})"
    return write(block, Nest([], whole(target), scalar if block.chance(0.7) else 0.9, named))


def copy_to(block, source, target):
    named = f"memref.copy {source}, {target} : {source.type} to {target.type}"
    if block.chance(0.3):
        named = f"linalg.copy {operands([source], target)}"
    return write(block, Nest([whole(source)], whole(target), 0, named))


def owned(block, buffer):
    """The buffer if the block may give it away, or else a copy."""
    if buffer.name in block.frees and buffer.roots == {buffer.name}:
        return buffer
    return copy_to(block, buffer, block.allocate(buffer.type.sizes))


def copied(block, source):
    if source.type.layout or block.chance(0.75):
        return copy_to(block, source, block.target(source.type.sizes, source))
    clone = block.value(f"bufferization.clone {source} : {source.type} to {source.type}", "%b")
    return block.own(block.buffer(clone, source.type))


def copy(block):
    block.made(copied(block, block.take()))


def constant(block):
    """A filled buffer, beside a result of its shape."""
    other = block.take()
    block.made(fill(block, block.target(other.type.sizes, other)))
    block.made(other)


def transposed(block, source, order):
    target = block.target([source.type.sizes[d] for d in order], source)
    named = f"linalg.transpose {operands([source], target)} permutation = {order}"
    read = Access(source, [order.index(d) for d in range(len(order))])
    return write(block, Nest([read], whole(target), 0, named))


def transpose(block):
    source = block.take(lambda sizes: len(sizes) > 1, block.shape(2))
    block.made(transposed(block, source, block.shuffled(range(len(source.type.sizes)))))


def spread(block, source, sizes, kept):
    """A broadcast, in which the source's dimensions become those that are `kept`."""
    target, added = block.target(sizes, source), [d for d in range(len(sizes)) if d not in kept]
    named = f"linalg.broadcast {operands([source], target)} dimensions = {added}"
    return write(block, Nest([Access(source, kept)], whole(target), 0, named))


def broadcast(block):
    source = block.take(lambda sizes: len(sizes) < 4, block.shape(2))
    sizes = list(source.type.sizes)
    added = block.random.randint(0, len(sizes))
    sizes.insert(added, block.extent(sizes))
    block.made(spread(block, source, sizes, [d for d in range(len(sizes)) if d != added]))


def padded(block, source, dimensions):
    """The whole is filled first, or only the borders are, before or after the copy."""
    sizes, offsets = list(source.type.sizes), [0] * len(source.type.sizes)
    for d in dimensions:
        offsets[d] = block.random.choice([0, 1, 1])
        sizes[d] += offsets[d] + block.random.choice([0, 1, 1])
    target = block.target(sizes, source)
    borders = [(d, 0, offsets[d]) for d in dimensions]
    borders += [(d, end, sizes[d] - end) for d in dimensions for end in [offsets[d] + source.type.sizes[d]]]
    steps = [lambda: copy_to(block, source, views.subview(block, target, offsets, source.type.sizes))]
    if block.chance(0.75):
        fill(block, target)
    else:
        steps += [lambda border=each: fill(block, views.along(block, target, *border)) for each in borders if each[2]]
    for step in block.shuffled(steps):
        step()
    return target


def pad(block):
    source = block.take(lambda sizes: volume(sizes) <= block.style.most_elements)
    dimensions = block.shuffled(static_dimensions(source.type.sizes))[:2]
    block.made(padded(block, source, dimensions))


def concatenate(block):
    """As a near miss, the parts overlap, or leave a gap in a buffer that was filled."""
    first = block.take(
        lambda sizes: static_dimensions(sizes) and volume(sizes) <= block.style.most_elements, [3, block.extent()]
    )
    sizes = list(first.type.sizes)
    d, parts = block.random.choice(static_dimensions(sizes)), [first]
    for _ in range(block.random.choice([1, 1, 2]) if 3 * volume(sizes) <= 2 * block.style.most_elements else 1):
        part = block.take_shaped([*sizes[:d], block.random.choice([1, sizes[d], sizes[d]]), *sizes[d + 1 :]])
        if block.chance(0.6):
            part = write(block, Nest([whole(part)], whole(block.allocate(part.type.sizes)), ("mulf", 0, 0.6)))
        parts.append(part)
    starts, gap = [0], block.random.choice([0, 0, 0, 0, -1, 1])
    for part in parts:
        starts.append(starts[-1] + part.type.sizes[d] + gap)
    sizes[d] = starts.pop() - gap
    target = block.target(sizes, *parts)
    if gap > 0:
        fill(block, target)
    for start, part in block.shuffled(list(zip(starts, parts, strict=True))):
        copy_to(block, part, views.along(block, target, d, start, part.type.sizes[d]))
    block.made(target)


def viewed(block, source):
    sizes, choose = source.type.sizes, block.random.choice
    static = static_dimensions(sizes)
    pairs = [d for d in static if d + 1 in static]
    ways = [lambda: views.part(block, source), lambda: views.without_layout_known(block, source)]
    if len(sizes) > 1:
        ways.append(lambda: views.transposed(block, source, block.shuffled(range(len(sizes)))))
    if len(sizes) > 1 and static and 1 not in sizes:
        d = choose(static)
        ways.append(lambda: views.along(block, source, d, choose(range(sizes[d])), 1, drops=True))
    if not source.type.layout and len(sizes) < 4:
        ways += [lambda: views.expanded(block, source, choose(range(len(sizes))))] * 2
    if not source.type.layout and pairs:
        ways += [lambda: views.collapsed(block, source, choose(pairs))] * 3
    return choose(ways)()


def view(block):
    block.made(viewed(block, block.take()))


def change(block, buffer):
    """Writes some or all of its elements. One that is left out keeps its value."""
    if not block.is_writable(buffer):
        return
    target = views.part(block, buffer) if block.chance(0.5) else buffer
    source = block.take_shaped(target.type.sizes)
    if not block.is_writable(target, source):
        source = block.input(target.type.sizes)
    if block.chance(0.3):
        copy_to(block, source, target)
        return
    inputs, formula = block.random.choice(
        [([], 0.4), ([source], 0), ([source], ("subf", 0, 0.2)), ([source], ("addf", 0, OLD))]
    )
    nest = Nest(list(map(whole, inputs)), whole(target), formula)
    write(block, nest, ["generic", "scf", "affine", "parallel", "vector"], may_skip=block.chance(0.7))


def update(block):
    buffer = block.take()
    change(block, buffer)
    block.made(buffer)


def snapshot(block):
    """Something is made from a buffer, one of the two changes, and both are read."""
    source = block.take()
    order = block.shuffled(range(len(source.type.sizes)))
    result = copied(block, source) if block.chance(0.6) else transposed(block, source, order)
    change(block, source if block.chance(0.7) else result)
    block.made(source)
    block.made(result)


def narrow(block):
    """Through an `f32`, which rounds."""
    source = block.take()
    small, target = block.allocate(source.type.sizes, "f32"), block.target(source.type.sizes)
    block.line(f"linalg.copy {operands([source], small)}")
    block.line(f"linalg.copy {operands([small], target)}")
    block.made(target)


def show(block):
    source = block.take()
    unranked = block.value(f"memref.cast {source} : {source.type} to memref<*xf64>")
    block.buffer(unranked, floats(()), source.roots)
    block.line(f"func.call @random_show({unranked}) : (memref<*xf64>) -> ()")


def output(block):
    """Copies a result to an argument."""
    source = block.use(block.random.choice(block.unread)) if block.unread else block.take()
    target = block.argument(source.type.sizes, may_alias=block.function.name == "@kernel")
    if block.is_writable(target, source):
        copy_to(block, source, target)
    else:
        copy_to(block, copy_to(block, source, block.allocate(source.type.sizes)), target)
