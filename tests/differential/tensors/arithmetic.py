"""Statements that compute: elementwise ops, reductions, contractions, convolutions and stencils."""

from functools import reduce as fold

from differential.generator.model import commas
from differential.oracle.linalg import CONTRACTIONS
from differential.tensors import movement, views
from differential.tensors.block import volume
from differential.tensors.movement import static_dimensions
from differential.tensors.nests import OLD, Access, Index, Lookup, Nest, Sum, generic, operands, whole, write


def _formula(block, leaves):
    """It depends on each leaf, and on which is which."""
    leaves = [*leaves, block.random.choice([0.6, -1.3, block.scalar(), leaves[0]])] if len(leaves) < 2 else leaves
    return fold(lambda a, b: (block.random.choice(["addf", "subf", "mulf"]), ("addf", a, 0.1), b), leaves)


def _operand(block, first):
    """Another input for an op that runs over `first`."""
    sizes, choice = first.type.sizes, block.random.random()
    loops = list(range(len(sizes)))
    if choice < 0.1:  # The same buffer, mirrored or transposed onto itself.
        twins = [(a, b) for a in loops for b in loops[:a] if sizes[a] == sizes[b]]
        for a, b in twins[:1]:
            loops[a], loops[b] = b, a
        for d in [] if twins else static_dimensions(sizes)[:1]:
            loops[d] = Sum(sizes[d] - 1, ((d, -1),))
        return Access(first, loops)
    if choice < 0.25:
        loops = block.shuffled(loops)
    elif choice < 0.5 and len(loops) > 1:
        dropped = loops.pop(block.random.randrange(len(loops)))
        if choice < 0.32:  # The dimension stays, with size 1.
            loops.insert(dropped, Sum(0))
        elif choice < 0.42:
            return whole(movement.spread(block, block.take_shaped([sizes[d] for d in loops]), sizes, loops))
    return Access(block.take_shaped([sizes[d] if isinstance(d, int) else 1 for d in loops]), loops)


def _combine(block, inputs, order=None):
    """An elementwise op, whose output has the loops in some `order`. The first input has them all."""
    first = inputs[0].buffer
    loops = list(range(len(first.type.sizes)))
    order, buffers = order or loops, [access.buffer for access in inputs]
    others = [access.buffer for access in inputs if access != inputs[0]]
    is_in_place = order == loops and block.is_writable(first, *others) and block.chance(block.style.reuse)
    target = first if is_in_place else block.target([first.type.sizes[d] for d in order], *buffers)
    leaves = [*range(len(inputs)), *[Index(block.random.choice(loops))] * block.chance(0.25)]
    nest = Nest(inputs, Access(target, order), _formula(block, leaves))
    if leaves == [0, 1] and all(access.subscripts == loops for access in nest.accesses):
        name = block.random.choice(["add", "sub", "mul"])
        nest.formula, nest.named = (f"{name}f", 0, 1), f"linalg.{name} {operands(buffers, target)}"
    return write(block, nest)


def elementwise(block):
    first = block.take()
    inputs = [whole(first), *(_operand(block, first) for _ in range(block.random.choice([0, 0, 1, 1, 1, 2])))]
    block.made(_combine(block, inputs, block.shuffled(inputs[0].subscripts) if block.chance(0.12) else None))


def branches(block):
    """Several results are made from one buffer before any is used, which is the worst order."""
    source = block.take()
    results = [_combine(block, [whole(source)]) for _ in range(block.random.choice([2, 3]))]
    for result in results:
        block.made(_reduced(block, result)[0] if block.chance(0.7) else result)


def aside(block):
    """Other work comes between a result and its use, so a buffer that lives longer or starts sooner raises the peak."""
    waiting, known = block.unread, len(block.buffers)
    source = block.input(block.shape(3))
    block.unread = [_reduced(block, _combine(block, [whole(source)]))[0]]
    movement.output(block)
    block.unread, block.buffers = waiting, block.buffers[:known]


def _sum(block, term):
    return block.random.choice([("addf", OLD, term), ("addf", OLD, term), ("subf", term, ("mulf", OLD, 0.9))])


def _accumulator(block, sizes, *read):
    """It starts from a constant, or from another buffer's elements."""
    target = block.target(sizes, *read)
    if block.chance(0.8):
        return movement.fill(block, target)
    return movement.copy_to(block, block.input(sizes), target)


def _reduced(block, source):
    """Returns the result, and how an op that runs over the source reads it."""
    sizes = source.type.sizes
    loops = list(range(len(sizes)))
    kept = sorted(block.random.sample(loops, block.random.randint(1, max(1, len(loops) - 1))))
    target = _accumulator(block, [sizes[d] for d in kept], source)
    nest = Nest([whole(source)], Access(target, kept), _sum(block, block.random.choice([0, 0, ("mulf", 0, 0)])))
    if nest.formula == ("addf", OLD, 0) and kept != loops:
        dimensions = [d for d in loops if d not in kept]
        nest.named = f"linalg.reduce {{ arith.addf }} {operands([source], target)} dimensions = {dimensions}"
    return write(block, nest), nest.output


def reduce(block):
    block.made(_reduced(block, block.take(lambda sizes: len(sizes) > 1, block.shape(2)))[0])


def normalize(block):
    """As in a softmax, a buffer is read by a reduction and again with its result."""
    source = block.take(lambda sizes: len(sizes) > 1, block.shape(2))
    block.made(_combine(block, [whole(source), _reduced(block, source)[1]]))


def add_into(block, source, target):
    """Of any two shapes. Dimensions of one size go together, and the source's others are summed."""
    free, subscripts = dict(enumerate(target.type.sizes)), []
    count = len(free)
    for size in source.type.sizes:
        loop = next((loop for loop in free if free[loop] == size), count)
        free.pop(loop, None)
        count += loop == count
        subscripts.append(loop)
    if volume([*source.type.sizes, *free.values()]) > block.style.most_steps and len(source.type.sizes) > 1:
        return add_into(block, _reduced(block, source)[0], target)
    if not block.is_writable(target, source):
        source = movement.copy_to(block, source, block.allocate(source.type.sizes))
    return write(block, Nest([Access(source, subscripts)], whole(target), _sum(block, 0)))


def accumulate(block):
    source, target = block.take(), block.take()
    block.made(add_into(block, source, target if block.is_writable(target) else block.argument(target.type.sizes)))


def _contraction(block, name):
    letters, weight_letters, output_letters = CONTRACTIONS[name].split()
    sliding = [letter for letter in letters if letter.upper() in weight_letters]
    spatial = [letters.index(letter) for letter in sliding]

    def suits(sizes):
        fits = len(sizes) == len(letters) and volume(sizes) <= block.style.most_elements
        return fits and set(spatial) <= set(static_dimensions(sizes))

    shape = [block.random.choice(block.style.image_sizes) if letter in sliding else 1 for letter in letters]
    for d in block.shuffled([d for d in range(len(shape)) if d not in spatial]):
        shape[d] = block.extent(shape)
    source = block.take(suits, shape)
    if block.chance(0.5) and source.name.startswith("%a"):
        source = _combine(block, [whole(source)])
    if sliding and block.chance(0.5):
        source = movement.padded(block, source, spatial)
    sizes, strides, dilations = dict(zip(letters, source.type.sizes, strict=True)), {}, {}
    has_steps = bool(sliding) and name.count("_") > 1
    for x in sliding:
        strides[x], dilations[x] = (block.random.choice([1, 1, 2]) if has_steps else 1 for _ in range(2))
        sizes[x.upper()] = min(block.random.choice([1, 2, 3, 3]), (sizes[x] - 1) // dilations[x] + 1)
        sizes[x] = (sizes[x] - 1 - (sizes[x.upper()] - 1) * dilations[x]) // strides[x] + 1
    for letter in (letter for letter in output_letters if letter not in sizes):
        size = block.extent([sizes[x] for x in output_letters if x in sizes])
        sizes[letter] = size if volume([size, *sizes.values()]) <= block.style.most_steps else 1
    weights = _weights(block, [sizes[letter] for letter in weight_letters])
    target = _accumulator(block, [sizes[letter] for letter in output_letters], source, weights)

    loops = {letter: n for n, letter in enumerate(dict.fromkeys(output_letters + weight_letters))}
    slid = {x: Sum(0, ((loops[x], strides[x]), (loops[x.upper()], dilations[x]))) for x in sliding}
    inputs = [Access(source, [(loops | slid)[x] for x in letters]), Access(weights, [loops[x] for x in weight_letters])]
    formula = "maximumf" if name.endswith("max") else "addf", OLD, 0 if "pooling" in name else ("mulf", 0, 1)
    steps = {"strides": strides, "dilations": dilations}
    attributes = commas(f"{key} = dense<{[*each.values()]}> : tensor<{len(each)}xi64>" for key, each in steps.items())
    named = f"{name} {f'{{{attributes}}} ' * has_steps}{operands([source, weights], target)}"
    block.made(write(block, Nest(inputs, whole(target), formula, named)))


def _weights(block, sizes):
    """Often transposed first."""
    if block.chance(0.6):
        return block.take_shaped(sizes)
    order = block.shuffled(range(len(sizes)))
    return movement.transposed(block, block.take_shaped([sizes[order.index(d)] for d in range(len(sizes))]), order)


def _choose_contraction(block, names):
    """Often one that can read the last result."""
    rank = len(block.unread[-1].type.sizes) if block.unread and block.chance(0.6) else None
    fitting = [name for name in names if len(CONTRACTIONS[name].split()[0]) == rank]
    _contraction(block, block.random.choice(fitting or names))


def contract(block):
    _choose_contraction(block, ["linalg.matvec", "linalg.matmul", "linalg.matmul", "linalg.batch_matmul"])


def convolve(block):
    _choose_contraction(block, [name for name in CONTRACTIONS if "mat" not in name])


def stencil(block):
    """It reads a buffer at several shifts, through overlapping views or through its maps."""
    source = block.take(lambda sizes: static_dimensions(sizes, 3), [5, block.extent([5])])
    sizes, loops = list(source.type.sizes), range(len(source.type.sizes))
    halos = {d: block.random.choice([1, 2]) for d in block.shuffled(static_dimensions(sizes, 3))[:2]}
    sizes = [size - halos[d] if d in halos else size for d, size in enumerate(sizes)]
    shifts = [[block.random.randint(0, halos.get(d, 0)) for d in loops] for _ in range(block.random.choice([2, 3]))]
    if block.chance(0.7):
        inputs = [whole(views.subview(block, source, shift, sizes)) for shift in shifts]
    else:
        inputs = [Access(source, [Sum(at[d], ((d, 1),)) if d in halos else d for d in loops]) for at in shifts]
        inputs = [each for each, at in zip(inputs, shifts, strict=True) if all(at[d] for d in halos)]
        inputs.append(Access(source, [Sum(halos[d], ((d, 1),)) if d in halos else d for d in loops]))
    target = block.target(sizes, source)
    write(block, Nest(inputs, whole(target), _formula(block, list(range(len(inputs))))))
    if block.is_writable(source) and block.chance(0.4):  # The interior takes its next value.
        movement.copy_to(block, target, views.subview(block, source, shifts[0], sizes))
        target = source
    block.made(target)


def scan(block):
    """A nest in which each step reads what an earlier one wrote."""
    source = block.take(lambda sizes: static_dimensions(sizes, 2), [5])
    d, target = block.random.choice(static_dimensions(source.type.sizes, 2)), block.target(source.type.sizes, source)
    count = source.type.sizes[d] - 1
    movement.fill(block, views.along(block, target, d, 0, 1) if block.chance(0.5) else target)
    earlier, later, added = (
        views.along(block, *each, count) for each in [(target, d, 0), (target, d, 1), (source, d, 1)]
    )
    block.made(target)
    write(block, Nest([whole(earlier), whole(added)], whole(later), ("addf", 0, 1)), ["scf", "affine"])


def gather(block):
    """Its body loads from a buffer that is no operand."""
    table, source = block.take(lambda sizes: len(sizes) == 1 and sizes != ("%n",), [5]), block.take()
    target = block.target(source.type.sizes, source, table)
    formula = "subf", 0, Lookup(table, block.random.randrange(len(source.type.sizes)))
    block.made(write(block, Nest([whole(source)], whole(target), formula)))


def two_results(block):
    source = block.take()
    first = block.target(source.type.sizes, source)
    outputs = [whole(first), whole(block.target(source.type.sizes, source, first))]
    block.line(generic(block, [whole(source)], outputs, [("mulf", 0, 0), ("subf", 0.5, 0)], len(source.type.sizes)))
    for output in outputs:
        block.made(output.buffer)
