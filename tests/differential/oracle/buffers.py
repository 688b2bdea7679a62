"""Ops that allocate, free and access buffers."""

import re

from differential.oracle.machine import Semantics, defined
from differential.oracle.memory import ELEMENT_BYTES, Fault
from differential.oracle.views import merged

OPS = Semantics()


def _element_bytes(type):
    """A memref is stored as two pointers, an offset, and a size and a stride for each dimension."""
    if str(type) == "f32":
        return 4
    if str(type) == "i8":
        return 1
    return ELEMENT_BYTES * (3 + 2 * len(type.shape) if hasattr(type, "shape") else 1)


def _allocate(machine, op, kind, dynamic_sizes):
    alignment = op.attributes["alignment"].value if "alignment" in op.attributes else None
    type = op.result.type
    sizes = merged(type.shape, iter(dynamic_sizes))
    return machine.memory.allocate(op.result.name, kind, sizes, alignment, _element_bytes(type.element_type))


@OPS("memref.alloc")
def _alloc(machine, op, *sizes):
    return [_allocate(machine, op, "heap", sizes)]


@OPS("memref.alloca")
def _alloca(machine, op, *sizes):
    view = _allocate(machine, op, "stack", sizes)
    machine.stack.append(view.allocation)
    return [view]


@OPS("memref.view")
def _view(machine, op, arena, offset, *dynamic_sizes):
    type = op.result.type
    sizes, element_bytes = merged(type.shape, iter(dynamic_sizes)), _element_bytes(type.element_type)
    view = machine.memory.part_of(arena.allocation, op.result.name, offset, sizes, element_bytes)
    if "ir_opt.slot" in op.attributes and view.allocation.bytes > op.attributes["ir_opt.slot"].value:
        raise Fault("a buffer is larger than its slot")
    return [view]


def _initial_elements(symbol):
    """Only of floats, each written out."""
    return [float(number) for number in re.findall(r"-?\d+\.[-+\de]*", str(symbol.attributes.get("initial_value")))]


@OPS("memref.get_global")
def _get_global(machine, op):
    (name,) = op.attributes["name"].path
    if name not in machine.globals:
        machine.globals[name] = _allocate(machine, op, "global", ())
        if alignment := machine.program.symbols[name].attributes.get("alignment"):
            machine.globals[name].allocation.alignment = alignment.value
        machine.globals[name].write(machine.program.once(_initial_elements, machine.program.symbols[name]))
    return [machine.globals[name]]


@OPS("memref.realloc")
def _realloc(machine, op, source, *sizes):
    view = _allocate(machine, op, "heap", sizes)
    view.write(source.read())
    machine.memory.free(source)
    return [view]


@OPS("bufferization.clone")
def _clone(machine, op, source):
    view = machine.memory.allocate(op.result.name, "heap", source.sizes)
    view.write(source.read())
    return [view]


@OPS("memref.dealloc")
def _dealloc(machine, op, view):
    machine.memory.free(view)


@OPS("bufferization.dealloc")
def _dealloc_unless_retained(machine, op, *operands):
    """As MLIR lowers it: by address, stale or not, and only the first mention of an address may free it."""
    listed = list(zip(machine.group(op, "memrefs"), map(defined, machine.group(op, "conditions")), strict=True))
    retained = [view.allocation.address for view in machine.group(op, "retained")]
    spared = set(retained)
    for view, condition in listed:
        if condition and view.allocation.address not in spared:
            machine.memory.free(view)
        spared.add(view.allocation.address)
    owned = {view.allocation.address for view, condition in listed if condition}
    return [int(address in owned) for address in retained]


@OPS("memref.load")
def _load(machine, op, view, *indices):
    value = view.load(indices)
    return [defined(value) if hasattr(op.results[0].type, "shape") else value]  # No memref is ever poison.


@OPS("memref.store")
def _store(machine, op, value, view, *indices):
    view.store(indices, value)


@OPS("memref.copy")
def _copy(machine, op, source, target):
    if source.sizes != target.sizes:
        raise Fault("copy between different shapes")
    if source.allocation is target.allocation:
        read, written = source.positions(), target.positions()
        if read != written and set(read) & set(written):
            raise Fault("copy between overlapping views")
    target.write(source.read())


@OPS("memref.dim")
def _dim(machine, op, view, dimension):
    return [view.sizes[dimension]]


@OPS("memref.extract_aligned_pointer_as_index")
def _address(machine, op, view):
    return [view.allocation.address]


@OPS("llvm.load")
def _load_from_address(machine, op, address):
    return [machine.memory.by_address[address].cells[0]]


def _assumed_alignment(op):
    return int(re.search(r", (\d+) :", str(op))[1])


@OPS("memref.assume_alignment")
def _assume_alignment(machine, op, view):
    if view.allocation.alignment < machine.program.once(_assumed_alignment, op):
        raise Fault("the buffer is not aligned")
    return [view]
