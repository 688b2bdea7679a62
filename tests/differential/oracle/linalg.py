"""Structured ops. Each runs as the loop nest that it lowers to, so that overlapping operands show."""

import re
from functools import lru_cache
from itertools import product, repeat

from differential.oracle.affine import compiled
from differential.oracle.machine import Semantics
from differential.oracle.memory import Fault, View
from differential.oracle.scalars import BINARY, narrowed

OPS = Semantics()

CONTRACTIONS = {
    "linalg.matvec": "mk k m",
    "linalg.matmul": "mk kn mn",
    "linalg.batch_matmul": "bmk bkn bmn",
    "linalg.conv_1d": "w W w",
    "linalg.conv_2d": "hw HW hw",
    "linalg.conv_1d_nwc_wcf": "nwc Wcf nwf",
    "linalg.conv_2d_nhwc_hwcf": "nhwc HWcf nhwf",
    "linalg.conv_2d_nhwc_fhwc": "nhwc fHWc nhwf",
    "linalg.conv_2d_nchw_fchw": "nchw fcHW nfhw",
    "linalg.depthwise_conv_1d_nwc_wc": "nwc Wc nwc",
    "linalg.depthwise_conv_2d_nhwc_hwc": "nhwc HWc nhwc",
    "linalg.depthwise_conv_2d_nchw_chw": "nchw cHW nchw",
    "linalg.pooling_nwc_sum": "nwc W nwc",
    "linalg.pooling_nhwc_sum": "nhwc HW nhwc",
    "linalg.pooling_nhwc_max": "nhwc HW nhwc",
    "linalg.pooling_nchw_sum": "nchw HW nchw",
    "linalg.pooling_nchw_max": "nchw HW nchw",
}
"""A letter for each dimension of each operand. A capital is a window that slides along the first's small letter.

The reductions nest in the order of the second operand.
"""


def _map(loop_count, results):
    return f"affine_map<({', '.join(f'd{n}' for n in range(loop_count))}) -> ({', '.join(results)})>"


def _projection(loop_count, loops):
    return _map(loop_count, [f"d{loop}" for loop in loops])


@lru_cache(4096)
def _bounds(maps, shapes):
    """A loop is as large as each dimension that it alone runs over."""
    bounds = {}
    for map, shape in zip(maps, shapes, strict=True):
        results = filter(None, re.search(r"-> \((.*)\)>", map)[1].split(", "))
        for result, size in zip(results, shape, strict=True):
            if re.fullmatch(r"d\d+", result) and bounds.setdefault(int(result[1:]), size) != size:
                raise Fault("the operands' shapes disagree")
    if len(bounds) != maps[0].partition("->")[0].count("d"):
        raise Fault("a loop has no size")
    return tuple(bounds[loop] for loop in sorted(bounds))


@lru_cache(4096)
def _distances(map, bounds, sizes, strides):
    """From a view's first element to that of each step."""
    subscripts, view = compiled(map), View(None, sizes, strides)
    return [view.distance(subscripts(*point)) for point in product(*(range(bound) for bound in bounds))]


def _run_loops(machine, operands, maps, body, outputs=1):
    """`body` takes an element of each operand, and gives the new ones of the outputs."""
    views = [each if isinstance(each, View) else machine.memory.scalar(each) for each in operands]
    bounds = _bounds(tuple(maps), tuple(view.sizes for view in views))
    if not all(bounds):
        return
    cells = [view.allocation.cells for view in views]
    walks = [view.placed(_distances(m, bounds, view.sizes, view.strides)) for view, m in zip(views, maps, strict=True)]
    written, values, read = range(len(views) - outputs, len(views)), machine.values, lambda cells, at: cells[at]
    for point, positions in zip(product(*map(range, bounds)), zip(*walks, strict=True), strict=True):
        values["loop indices"] = point
        for number, value in zip(written, body(*map(read, cells, positions)), strict=True):
            cells[number][positions[number]] = value


def _identities(views):
    return [_projection(len(view.sizes), range(len(view.sizes))) for view in views]


def _region(machine, op):
    return lambda *elements: machine.enter(op.regions[0], elements)


def _arithmetic(op, name):
    return BINARY[f"arith.{name}{'f' if str(op.operands[-1].type.element_type) == 'f64' else 'i'}"]


def _stated_maps(op):
    return list(map(str, op.attributes["indexing_maps"]))


@OPS("linalg.fill")
def _fill(machine, op, value, view):
    view.write(repeat(value))


@OPS("linalg.generic")
def _generic(machine, op, *operands):
    maps = machine.program.once(_stated_maps, op)
    _run_loops(machine, operands, maps, _region(machine, op), len(op.group("outputs")))


@OPS("linalg.index")
def _index(machine, op):
    return [machine.values["loop indices"][op.attributes["dim"].value]]


@OPS("linalg.copy")
def _copy(machine, op, *views):
    narrows = str(op.operands[1].type.element_type) == "f32"
    _run_loops(machine, views, _identities(views), lambda new, old: [narrowed(new) if narrows else new])


@OPS("linalg.add linalg.sub linalg.mul")
def _elementwise(machine, op, *views):
    apply = _arithmetic(op, op.name.removeprefix("linalg."))
    _run_loops(machine, views, _identities(views), lambda a, b, old: [apply(a, b)])


@OPS("linalg.map")
def _map_elements(machine, op, *views):
    _run_loops(machine, views, _identities(views), _region(machine, op))


@OPS("linalg.transpose")
def _transpose(machine, op, *views):
    order = list(op.attributes["permutation"].values)
    source = _projection(len(order), map(order.index, range(len(order))))
    _run_loops(machine, views, [source, *_identities(views[1:])], lambda new, old: [new])


def _without_dimensions(op, view):
    loops = range(len(view.sizes))
    return _projection(len(loops), [loop for loop in loops if loop not in op.attributes["dimensions"].values])


@OPS("linalg.broadcast")
def _broadcast(machine, op, source, target):
    maps = [_without_dimensions(op, target), *_identities([target])]
    _run_loops(machine, [source, target], maps, lambda new, old: [new])


@OPS("linalg.reduce")
def _reduce(machine, op, source, target):
    maps = [*_identities([source]), _without_dimensions(op, source)]
    _run_loops(machine, [source, target], maps, _region(machine, op))


def _contraction_maps(op):
    if "indexing_maps" in op.attributes:
        return _stated_maps(op)
    image, weights, output = CONTRACTIONS[op.name].split()
    loops = {letter: f"d{n}" for n, letter in enumerate(dict.fromkeys(output + weights))}
    sliding = [letter for letter in image if letter.upper() in weights]

    def factor(name, letter):
        numbers = re.findall(r"\d+", str(op.attributes.get(name, 1)).partition(":")[0])
        return numbers[sliding.index(letter) % len(numbers)]  # One number may stand for all.

    slid = {x: f"{loops[x]} * {factor('strides', x)} + {loops[x.upper()]} * {factor('dilations', x)}" for x in sliding}
    operands = (image, loops | slid), (weights, loops), (output, loops)
    return [_map(len(loops), map(subscripts.get, letters)) for letters, subscripts in operands]


@OPS(" ".join(CONTRACTIONS))
def _contract(machine, op, *views):
    maps, multiply = machine.program.once(_contraction_maps, op), _arithmetic(op, "mul")
    combine = _arithmetic(op, "maximum" if op.name.endswith("max") else "add")
    if "pooling" in op.name:
        _run_loops(machine, views, maps, lambda a, window, total: [combine(total, a)])
    else:
        _run_loops(machine, views, maps, lambda a, b, total: [combine(total, multiply(a, b))])
