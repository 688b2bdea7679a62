"""Writes tensor programs that are worth slicing: longer extents, linalg alone, and large values between small ones."""

from differential import tensors
from differential.tensors import arithmetic, control, movement, views
from differential.tensors.block import volume
from differential.tensors.nests import OLD, Access, Index, Nest, whole, write


def _widened(block, source, extents):
    """An outer product, which no fusion makes go away: it is a sum."""
    rank, depth = len(source.type.sizes), source.type.sizes[-1]
    weights = block.input([depth, *extents])
    target = movement.fill(block, block.allocate([*source.type.sizes[:-1], *extents]))
    kept = list(range(rank - 1 + len(extents)))
    inputs = [Access(source, [*kept[: rank - 1], len(kept)]), Access(weights, [len(kept), *kept[rank - 1 :]])]
    term = ("mulf", 0, ("addf", 1, Index(block.random.choice(kept))) if block.chance(0.3) else 1)
    return write(block, Nest(inputs, whole(target), ("addf", OLD, term)))


def _small(block):
    return block.take(lambda sizes: len(sizes) < 4 and volume(sizes) <= 24, [block.extent([6]), 2])


def bottleneck(block):
    """A large value between two small ones, as in a feed-forward layer or in attention. Its input may be added."""
    source = _small(block) if block.chance(0.5) else _widened(block, block.input([block.extent([6]), 1]), [3])
    extents = [block.random.choice([3, 4, 5, 6, 7]) for _ in range(block.random.choice([1, 1, 2]))]
    block.made(_widened(block, source, extents if len(source.type.sizes) < 3 else extents[:1]))
    for _ in range(block.random.choice([0, 1, 1, 2])):
        block.random.choice([arithmetic.normalize, arithmetic.elementwise, movement.view, arithmetic.gather])(block)
    total = arithmetic.add_into(block, block.take(), movement.fill(block, block.allocate(source.type.sizes)))
    if block.chance(0.7):
        total = write(
            block, Nest([whole(total), whole(source)], whole(block.allocate(total.type.sizes)), ("subf", 0, 1))
        )
    block.made(total)


def windows(block):
    """A tall image goes through padding, windows and concatenations."""
    tall = block.random.choice([8, 9, 11, 12, 13, 16])
    block.made(_widened(block, block.input([1, tall, 1]), [block.random.choice([1, 2, block.extent([30])])]))
    for _ in range(block.random.randint(2, 4)):
        block.random.choice([*[arithmetic.convolve] * 4, arithmetic.stencil, movement.concatenate, movement.pad])(block)


def regrouped(block):
    """It is made in one shape and read in another."""
    value = _widened(block, _small(block), [block.random.choice([4, 6, 8])])
    for _ in range(block.random.randint(1, 3)):
        pairs = [
            d for d in movement.static_dimensions(value.type.sizes[:-1]) if isinstance(value.type.sizes[d + 1], int)
        ]
        if pairs and (len(value.type.sizes) > 3 or block.chance(0.5)):
            value = views.collapsed(block, value, block.random.choice(pairs))
        elif len(value.type.sizes) < 4:
            value = views.expanded(block, value, block.random.randrange(len(value.type.sizes)))
    block.made(movement.viewed(block, value) if block.chance(0.4) else value)
    block.random.choice([arithmetic.reduce, arithmetic.normalize, arithmetic.stencil, arithmetic.accumulate])(block)


def projected(block):
    """One wide value is read in parts, as a fused projection is. They may overlap, leave a gap, or be written."""
    count, width = block.random.choice([2, 3]), block.random.choice([2, 4])
    wide = _widened(block, _small(block), [count * width])
    if block.chance(0.5):
        wide = write(block, Nest([whole(wide), whole(block.input(wide.type.sizes))], whole(wide), ("addf", 0, 1)))
    last, starts = len(wide.type.sizes) - 1, [number * width for number in range(count)]
    starts[-1] -= block.chance(0.15)
    parts = [views.along(block, wide, last, start, width) for start in starts[block.chance(0.1) :]]
    if block.chance(0.3):
        write(block, Nest([whole(parts[0]), whole(parts[-1])], whole(parts[0]), ("subf", 0, 1)))
    body = ("mulf", 0, ("subf", len(parts) - 1, len(parts) // 2))
    block.made(write(block, Nest([*map(whole, parts)], whole(block.allocate(parts[0].type.sizes)), body)))
    block.random.choice([arithmetic.reduce, arithmetic.normalize])(block)


def training(block):
    """Each activation is idle until a backward pass reads it. What it is made from may change meanwhile."""
    state, activations = _small(block), []
    for _ in range(block.random.randint(2, 3)):
        activations.append((state, _widened(block, state, [block.random.choice([5, 6, 8])])))
        state = arithmetic.add_into(block, activations[-1][1], movement.fill(block, block.allocate(state.type.sizes)))
    for source, activation in reversed(activations):
        if block.chance(0.2):
            movement.change(block, block.random.choice([source, activation]))
        loops = list(range(len(state.type.sizes)))
        gradient = movement.fill(block, block.allocate(state.type.sizes))
        inputs = [Access(activation, [*loops[:-1], len(loops)]), Access(state, loops)]
        if len(loops) > 1 and block.chance(0.7):  # Each row then needs all others, so no loop spans both passes.
            inputs[1] = Access(state, [len(loops) + 1, *loops[1:]])
        state = write(block, Nest(inputs, whole(gradient), ("addf", OLD, ("mulf", ("mulf", 0, 0.1), 1))))
    block.made(state)


class _Style(tensors.Style):
    most_elements, most_steps = 100, 600
    image_sizes = 5, 7, 8
    lengths = 2, 5

    def __init__(self, seed):
        super().__init__(seed)
        choose = self.random.choice
        self.extents = choose([[2, 3, 7], [2, 4, 8], [1, 2, 5, 9], [2, 3, 6], [4]]) + choose(
            [[], [], [], ["%k"], ["%n"]]
        )
        self.forms = choose([["named"], ["named", "generic"]])
        self.noalias = choose([0, 1, 1])
        self.weights |= choose([{bottleneck: 12}, {windows: 12}, {regrouped: 12}, {training: 6}, {projected: 12}])
        self.weights |= choose([{}, {bottleneck: 4}, {control.time_loop: 4, control.carrying_loop: 4, control.call: 4}])


def generate(seed):
    return tensors.generate(seed, _Style)
