"""The affine dialect. Maps and sets are evaluated from their text."""

import re
from functools import cache

from differential.oracle.machine import Semantics
from differential.oracle.memory import Fault

OPS = Semantics()


@cache
def compiled(text):
    """A function from the operands of a map to its results, or from those of a set to each constraint's truth."""
    dimensions, symbols, results = re.fullmatch(r"\w+<\((.*?)\)(?:\[(.*?)\])? (?:->|:) \((.*)\)>", text).groups()
    parameters = ", ".join(filter(None, (dimensions, symbols)))
    results = re.sub(r"ceildiv (\w+)", r"* -1 // \1 * -1", results).replace("floordiv", "//").replace("mod", "%")
    return eval(f"lambda {parameters}: [{results}]")


def _is_at_top_level(value):
    owner = value.owner
    block = owner.block if value.defining_op else owner
    return block.owner.name == "func.func"


def _has_symbolic_size(buffer, dimension):
    if _is_at_top_level(buffer):
        return True
    op = buffer.defining_op
    if op and op.name == "memref.cast":
        return _has_symbolic_size(op.operands[0], dimension)
    if not op or op.name not in ("memref.alloc", "memref.subview", "memref.view"):
        return False
    shape = buffer.type.shape
    return shape[dimension] is not None or _is_symbol(op.operands[-list(shape[dimension:]).count(None)])


def _is_symbol(value):
    """By MLIR's rule, for the ops that the programs hold."""
    op = value.defining_op
    if str(value.type) != "index":
        return False
    if _is_at_top_level(value):
        return True
    if op and op.name == "memref.dim":
        return _has_symbolic_size(op.operands[0], op.operands[1].defining_op.attributes["value"].value)
    return bool(op) and op.name.startswith(("arith.", "affine.apply")) and all(map(_is_symbol, op.operands))


def require_symbols(values):
    if not all(map(_is_symbol, values)):
        raise Fault("an affine symbol is not valid")


def _prepare(op, name, group):
    attribute, operands = op.attributes[name], list(op.group(group))
    require_symbols(operands[attribute.dimension_count :])
    return compiled(str(attribute)), operands


def _apply(machine, op, name, group):
    function, operands = machine.program.once(_prepare, op, name, group)
    return function(*(machine.values[operand] for operand in operands))


@OPS("affine.apply")
def _affine_apply(machine, op, *inputs):
    return _apply(machine, op, "map", "inputs")


@OPS("affine.min affine.max")
def _extreme(machine, op, *inputs):
    return [(min if op.name == "affine.min" else max)(compiled(str(op.attributes["map"]))(*inputs))]


@OPS("affine.load")
def _load(machine, op, view, *indices):
    return [view.load(_apply(machine, op, "map", "indices"))]


@OPS("affine.store")
def _store(machine, op, value, view, *indices):
    view.store(_apply(machine, op, "map", "indices"), value)


@OPS("affine.if")
def _if(machine, op, *inputs):
    region = op.regions[0 if all(_apply(machine, op, "condition", "inputs")) else 1]
    return machine.enter(region) if region.blocks else ()


@OPS("affine.for")
def _for(machine, op, *operands):
    lower, upper = (_apply(machine, op, f"{bound}BoundMap", bound) for bound in ("lower", "upper"))
    carried = machine.group(op, "inits")
    for counter in range(max(lower), min(upper), op.attributes["step"].value):
        carried = machine.enter(op.regions[0], (counter, *carried))
    return carried
