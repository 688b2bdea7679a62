"""The slices, types and sizes of views."""

import math
import random

import pytest

from ir_opt import MLIRError, Module
from ir_opt.ir.attributes import StridedLayoutAttr
from ir_opt.ir.interfaces.structure import Measures, Retypes, Sized, Slices
from ir_opt.ir.types import F64, MemRefType


def function(body, source, name="f"):
    return f"func.func @{name}(%m: {source}, %n: index, %k: index) {{\n{body}\nreturn\n}}\n"


def first_op(body, source):
    return Module.parse(function(body, source)).body.operations[0].regions[0].blocks[0].operations[0]


def listed(entries):
    return str(list(entries)).replace("None", "%n")


def random_layout(rng, shape):
    strides, stride = [], rng.choice([1, 1, 3])
    for size in reversed(shape):
        strides.insert(0, stride)
        stride = None if None in (stride, size) else stride * size * rng.choice([1, 1, 1, 2])
    return rng.choice([None, *[StridedLayoutAttr(strides, rng.choice([0, 0, 5, None]))] * 4])


def random_view(rng):
    """Its text up to the types, the word between those, and the two shapes."""
    shape = [rng.choice([1, 1, 2, 4, None]) for _ in range(rng.randint(1, 4))]
    kind = rng.choice(["subview", "transpose", "collapse", "expand"])
    if kind == "subview":
        sizes = [rng.choice([1, size, None]) for size in shape]
        offsets = [
            rng.choice([0, None, int(size == 1 and whole != 1)]) for size, whole in zip(sizes, shape, strict=True)
        ]
        steps = [rng.choice([1, None, 1 + (size == 1)]) for size in sizes]
        kept = [size for size in sizes if size != 1 or rng.random() < 0.5]
        return f"subview %m{listed(offsets)} {listed(sizes)} {listed(steps)}", "to", shape, kept
    if kind == "transpose":
        order = rng.sample(range(len(shape)), len(shape))
        before, after = (", ".join(f"d{n}" for n in each) for each in (sorted(order), order))
        return f"transpose %m ({before}) -> ({after})", "to", shape, [shape[n] for n in order]
    groups = [[0]]
    for n in range(1, len(shape)):
        groups.append([n]) if rng.random() < 0.4 else groups[-1].append(n)
    groups = [] if set(shape) == {1} and rng.random() < 0.5 else groups
    sizes = [[shape[n] for n in group] for group in groups]
    merged = [None if None in each else math.prod(each) for each in sizes]
    if kind == "collapse":
        return f"collapse_shape %m {groups}", "into", shape, merged
    return f"expand_shape %m {groups} output_shape {listed(shape)}", "into", merged, shape


def test_mlir_accepts_the_new_types(mlir_opt):
    rng, functions = random.Random(0), []
    for number in range(800):
        head, word, *shapes = random_view(rng)
        old = [MemRefType(shape, F64, StridedLayoutAttr([None] * len(shape), None)) for shape in shapes]
        op = first_op(f"%v = memref.{head} : {old[0]} {word} {old[1]}", old[0])
        source = MemRefType(shapes[0], F64, random_layout(rng, shapes[0]))
        if result := op.interface(Retypes).result_type(op, source):
            functions.append(function(f"%v = memref.{head} : {source} {word} {result}", source, f"f{number}"))
        else:
            assert head.startswith("collapse") or (head.startswith("subview") and len(shapes[1]) < len(shapes[0]))
    assert len(functions) > 700
    mlir_opt("".join(functions))
    Module.parse("".join(functions))


@pytest.mark.parametrize("layout", ["strided<[8, 1]>", "strided<[?, 1]>", "affine_map<(i, j) -> (j, i)>"])
def test_a_collapse_must_be_known_to_be_contiguous(layout):
    op = first_op("%v = memref.collapse_shape %m [[0, 1]] : memref<4x4xf32> into memref<16xf32>", "memref<4x4xf32>")
    assert op.interface(Retypes).result_type(op, MemRefType.parse(f"memref<4x4xf32, {layout}>")) is None


def test_a_slice_of_lower_rank():
    source = "memref<8x8x8xf32>"
    result = "memref<?x2xf32, strided<[64, 3], offset: ?>>"
    op = first_op(f"%v = memref.subview %m[0, %k, 1] [%n, 1, 2] [1, 1, 3] : {source} to {result}", source)
    _, k, n = op.operands
    assert list(map(list, op.interface(Slices).slice(op))) == [[0, k, 1], [n, 1, 2], [1, 1, 3], [0, 2]]


SOURCE = "memref<1x?x2x?xf32>"


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("memref.alloc(%n, %k) : memref<?x3x?xf32>", ["n", 3, "k"]),
        ("memref.alloca(%k) : memref<3x?xf32>", [3, "k"]),
        ("gpu.alloc(%k) : memref<3x?xf32>", [3, "k"]),
        (f"bufferization.clone %m : {SOURCE} to {SOURCE}", [1, ("m", 1), 2, ("m", 3)]),
        (f"memref.cast %m : {SOURCE} to memref<?x?x?x5xf32>", [1, ("m", 1), 2, 5]),
        (f"memref.cast %m : {SOURCE} to memref<*xf32>", [None]),
        (f"memref.collapse_shape %m [[0, 1], [2, 3]] : {SOURCE} into memref<?x?xf32>", [("m", 1), None]),
        (
            f"memref.expand_shape %m [[0], [1], [2], [3, 4]] output_shape [1, %n, 2, 3, %k] : {SOURCE} "
            "into memref<1x?x2x3x?xf32>",
            [1, "n", 2, 3, "k"],
        ),
        (
            f"memref.subview %m[0, 0, 0, 0] [1, %k, 1, %n] [1, 1, 1, 1] : {SOURCE} to memref<?x?xf32, strided<[?, 1]>>",
            ["k", "n"],
        ),
        (
            f"memref.transpose %m (a, b, c, d) -> (d, a, b, c) : {SOURCE} "
            "to memref<?x1x?x2xf32, strided<[1, ?, ?, ?]>>",
            [("m", 3), 1, ("m", 1), 2],
        ),
    ],
)
def test_sizes(text, sizes):
    op = first_op(f"%v = {text}", SOURCE)
    values = dict(zip("mnk", op.block.arguments, strict=True))
    expected = [(values[size[0]], size[1]) if isinstance(size, tuple) else values.get(size, size) for size in sizes]
    assert [op.interface(Sized).size(op, dimension) for dimension in range(len(sizes))] == expected


def test_dim_measures():
    assert first_op(f"%v = memref.dim %m, %n : {SOURCE}", SOURCE).implements(Measures)


@pytest.mark.parametrize(
    "line",
    [
        "%v = memref.transpose %m (d0, d1) -> (d1, d0) {x} : memref<2x4xf32> to memref<4x2xf32, strided<[1, 4]>>",
        "%v = memref.assume_alignment %m, 64 {x} : memref<2x4xf32>",
        "memref.assume_alignment %m, 64 : memref<2x4xf32>",
    ],
)
def test_formats(line):
    op = first_op(line, "memref<2x4xf32>")
    assert not op.is_opaque
    assert f"\n  {line}\n" in str(op.parent)


@pytest.mark.parametrize("map", ["(i, j) -> (i, i)", "(i, i) -> (i, i)", "(i) -> (i)", "(i, j) -> (i, j)"])
def test_a_bad_transpose_is_an_error(map):
    with pytest.raises(MLIRError, match="permut"):
        first_op(f"%v = memref.transpose %m {map} : memref<2x4xf32> to memref<4x2xf32>", "memref<2x4xf32>")
