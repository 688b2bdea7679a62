"""Writes views, with the types that MLIR infers for them."""

from math import prod

from differential.generator.model import commas
from differential.tensors.block import floats


def _times(a, b):
    return 0 if 0 in (a, b) else None if None in (a, b) else a * b


def _view(block, source, op, type, word="to"):
    return block.buffer(block.value(f"{op} : {source.type} {word} {type}"), type, source.roots)


def subview(block, source, offsets, sizes, steps=None, dropped=None):
    """An offset may be a value. The dimension that is `dropped` has size 1."""
    *strides, start = source.type.strides_and_offset
    steps = steps or [1] * len(sizes)
    terms = [start, *map(_times, [None if isinstance(each, str) else each for each in offsets], strides)]
    kept = [d for d in range(len(sizes)) if d != dropped]
    layout = (*(_times(strides[d], steps[d]) for d in kept), None if None in terms else sum(terms))
    op = f"memref.subview {source}[{commas(offsets)}] [{commas(sizes)}] [{commas(steps)}]"
    return _view(block, source, op, floats([sizes[d] for d in kept], layout))


def along(block, source, dimension, start, size, step=1, drops=False):
    """A subview that is whole in the other dimensions."""
    rank = len(source.type.sizes)
    offsets, sizes, steps = [0] * rank, list(source.type.sizes), [1] * rank
    offsets[dimension], sizes[dimension], steps[dimension] = start, size, step
    return subview(block, source, offsets, sizes, steps, dimension if drops else None)


def part(block, source):
    """Any box of it, perhaps with gaps."""
    boxes = []
    for size in source.type.sizes:
        if isinstance(size, str) or block.chance(0.4):
            boxes.append((0, size, 1))
        else:
            start, step = block.random.randrange(size // 2 + 1), block.random.choice([1, 1, 1, 2])
            boxes.append((start, max(1, len(range(start, size, step)) - block.chance(0.4)), step))
    return subview(block, source, *zip(*boxes, strict=True))


def transposed(block, source, order):
    *strides, offset = source.type.strides_and_offset
    type = floats([source.type.sizes[d] for d in order], (*(strides[d] for d in order), offset))
    before, after = (commas(f"d{d}" for d in each) for each in (sorted(order), order))
    return _view(block, source, f"memref.transpose {source} ({before}) -> ({after})", type)


def _groups(rank, pair):
    return [[d, d + 1] if d == pair else [d + (d > pair)] for d in range(rank)]


def expanded(block, source, dimension):
    """Of a buffer with no layout."""
    sizes = list(source.type.sizes)
    size, groups = sizes[dimension], _groups(len(sizes), dimension)
    factors = [] if isinstance(size, str) else [(n, size // n) for n in range(2, size) if not size % n]
    sizes[dimension : dimension + 1] = block.random.choice(factors or [(1, size), (size, 1)])
    op = f"memref.expand_shape {source} {groups} output_shape [{commas(sizes)}]"
    return _view(block, source, op, floats(sizes), "into")


def collapsed(block, source, dimension):
    """Of a buffer with no layout. It joins a static dimension and the next."""
    sizes = list(source.type.sizes)
    sizes[dimension : dimension + 2] = [prod(sizes[dimension : dimension + 2])]
    op = f"memref.collapse_shape {source} {_groups(len(sizes), dimension)}"
    return _view(block, source, op, floats(sizes), "into")


def without_layout_known(block, source):
    layout = (None,) * (len(source.type.sizes) + 1)
    return _view(block, source, f"memref.cast {source}", floats(source.type.sizes, layout))
