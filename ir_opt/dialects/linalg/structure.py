"""The loop nests of linalg's ops."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from ir_opt.dialects.linalg import bodies
from ir_opt.dialects.linalg.subscripts import named_maps
from ir_opt.dialects.support.structure import holds_plain_data, parsed, per_prototype, projection
from ir_opt.ir.affine import AffineMapAttr
from ir_opt.ir.attributes import ArrayAttr, Attribute, IntegerArrayAttr, IntegerAttr
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces.structure import LoopIndex, Structure, Structured
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Generic, Opaque, Prototype
from ir_opt.ir.types import MemRefType, Type, element_of
from ir_opt.ir.values import Value
from ir_opt.syntax.generic import ImplicitRegion

_ELEMENTWISE_HEAD = re.compile(r"\s*kind\s*=\s*#[\w.]+<[\w ]+>\s*(?:indexing_maps\s*=\s*(\[[^\]]*\])\s*)?ins\b")


class _Nest(NamedTuple):
    """What the name, attributes and types of an op say of its loops. The outputs are the last operands."""

    maps: Sequence[AffineMapAttr]
    reductions: Collection[int] = ()
    output_count: int = 1


_NestOf = Callable[[Prototype, Sequence[Type]], _Nest | None]


def _rank(type: Type) -> int:
    return (type.rank or 0) if isinstance(type, MemRefType) else 0


def _listed_maps(listed: Attribute | None) -> list[AffineMapAttr] | None:
    items = listed.items if isinstance(listed, ArrayAttr) else ()
    maps = [map for map in items if isinstance(map, AffineMapAttr)]
    return maps if maps and len(maps) == len(items) else None


def _missing_from(output: AffineMapAttr) -> frozenset[int]:
    kept = {expression.dimension for expression in output.results}
    return frozenset(loop for loop in range(output.dimension_count) if loop not in kept)


def _generic(op: Prototype, types: Sequence[Type]) -> _Nest | None:
    maps, kinds = _listed_maps(op.attributes["indexing_maps"]), op.attribute("iterator_types", ArrayAttr)
    reductions = frozenset(loop for loop, kind in enumerate(kinds) if "parallel" not in str(kind))
    return _Nest(maps, reductions, len(op.groups["outputs"])) if maps else None


def _pointwise(op: Prototype, types: Sequence[Type]) -> _Nest:
    rank = _rank(types[-1])
    return _Nest([projection(rank, range(rank if _rank(type) else 0)) for type in types])


@per_prototype
def _maps_in_text(op: Prototype) -> Attribute | None:
    head = _ELEMENTWISE_HEAD.match(op.spelling.text) if isinstance(op.spelling, Opaque) else None
    return parsed(ArrayAttr, head[1]) if head and head[1] else None


def _elementwise(op: Prototype, types: Sequence[Type]) -> _Nest | None:
    if isinstance(op.spelling, Opaque):
        has_maps, listed = "indexing_maps" in op.spelling.text, _maps_in_text(op)
    else:
        has_maps, listed = "indexing_maps" in op.attributes, op.attributes.get("indexing_maps")
    if not has_maps:
        return _pointwise(op, types)
    maps = _listed_maps(listed)
    return _Nest(maps) if maps and not _missing_from(maps[-1]) else None


def _contract(op: Prototype, types: Sequence[Type]) -> _Nest | None:
    maps = _listed_maps(op.attributes.get("indexing_maps"))
    return _Nest(maps, _missing_from(maps[-1])) if maps else None


def _by_name(op: Prototype, types: Sequence[Type]) -> _Nest | None:
    if (maps := named_maps(op)) is None:
        return None
    nest = _Nest(maps, _missing_from(maps[-1]))
    if "indexing_maps" not in op.attributes:
        return nest
    written = _contract(op, types) if "indexing_maps" in op.definition.properties else None
    return written if written and written.reductions == nest.reductions else None


def _transpose(op: Prototype, types: Sequence[Type]) -> _Nest | None:
    permutation = op.attribute("permutation", IntegerArrayAttr).values
    loops = range(len(permutation))
    if sorted(permutation) != list(loops):
        return None
    return _Nest([projection(len(loops), sorted(loops, key=permutation.__getitem__)), projection(len(loops), loops)])


def _all_and_rest(op: Prototype, rank: int) -> tuple[AffineMapAttr, AffineMapAttr]:
    """The identity, and the map that leaves out the op's `dimensions`."""
    dropped = op.attribute("dimensions", IntegerArrayAttr).values
    return projection(rank, range(rank)), projection(rank, (loop for loop in range(rank) if loop not in dropped))


def _broadcast(op: Prototype, types: Sequence[Type]) -> _Nest:
    output, input = _all_and_rest(op, _rank(types[-1]))
    return _Nest([input, output])


def _reduce(op: Prototype, types: Sequence[Type]) -> _Nest:
    (input, output), count = _all_and_rest(op, _rank(types[0])), len(types) // 2
    return _Nest([input] * count + [output] * count, _missing_from(output), count)


def _outline(op: Prototype, types: Sequence[Type], nest_of: _NestOf, accumulates: bool) -> Structure | None:
    """The structure of an op that has no region."""
    is_readable = types and not op.result_types and not op.fault
    if not is_readable or (isinstance(op.spelling, Generic) and op.spelling.foreign_properties):
        return None
    nest = nest_of(op, types)
    if nest is None or len(nest.maps) != len(types):
        return None
    outputs = range(len(types) - nest.output_count, len(types))
    for number, (map, type) in enumerate(zip(nest.maps, types, strict=True)):
        is_scalar_input = number not in outputs and not type.may_refer_to_memory
        if not (holds_plain_data(type) or is_scalar_input) or len(map.results) != _rank(type):
            return None
        if map.symbol_count or map.dimension_count != nest.maps[0].dimension_count:
            return None
    is_whole_story = "library_call" not in op.attributes
    return Structure(
        maps=tuple(map if isinstance(type, MemRefType) else None for map, type in zip(nest.maps, types, strict=True)),
        outputs=tuple(outputs),
        accumulated=tuple(outputs) if accumulates else (),
        reductions=nest.reductions,
        is_generic=nest_of is _generic,
        has_generic_form=is_whole_story and bodies.is_known(op),
        takes_any_layout=not isinstance(op.spelling, Opaque) and is_whole_story,
    )


def _yielded(op: Operation) -> Value | None:
    """The one value that the body yields, if it holds nothing else but constants."""
    last = op.regions[0].blocks[0].last if op.regions else None
    if last is None or len(last.operands) != 1:
        return None
    is_plain = all(inner is last or inner.has_trait(Trait.CONSTANT) for inner in op.regions[0].blocks[0])
    return last.operands[0] if is_plain else None


def _stored_by_body(op: Operation) -> Value | None:
    value, arguments = _yielded(op), op.regions[0].blocks[0].arguments
    if value is None or value not in arguments:
        return value
    inputs, number = op.operands[:-1], arguments.index(value)
    # A buffer that is an input twice would leave in doubt which of its maps is meant.
    return inputs[number] if number < len(inputs) and inputs.count(inputs[number]) == 1 else None


def _with_body(op: Operation, outline: Structure) -> Structure | None:
    if op.is_opaque or len(op.regions) != 1 or len(op.regions[0].blocks) != 1:
        return None
    arguments = op.regions[0].blocks[0].arguments
    is_whole_story = "library_call" not in op.prototype.attributes
    return outline._replace(
        accumulated=[output for output in outline.outputs if output < len(arguments) and arguments[output].users],
        stores=_stored_by_body(op) if is_whole_story and len(outline.outputs) == 1 else None,
        # Until MLIR 22, the body of a `linalg.map` took only the inputs, and so is not that of a generic op.
        has_generic_form=is_whole_story and len(arguments) == len(op.operands),
    )


def _structured(nest_of: _NestOf, accumulates: bool = False, counts: bool = False) -> Structured:
    shared = per_prototype(lambda op: _outline(op, op.operand_types, nest_of, accumulates))

    def structure(op: Operation) -> Structure | None:
        if not op.is_opaque:
            outline = shared(op.prototype)
        elif op.prototype.definition.signature is None:
            outline = _outline(op.prototype, [value.type for value in op.operands], nest_of, accumulates)
        else:
            return None  # It does not fit its format, so it is another version's op.
        if outline is None:
            return None
        if counts:
            outline = outline._replace(counts_by_itself=True)
        if op.regions:
            return _with_body(op, outline)
        if op.interface(ImplicitRegion) is bodies.FIRST_INPUT:
            source, target = map(element_of, op.prototype.operand_types)
            return outline._replace(stores=op.operands[0]) if source == target else outline
        return outline

    return Structured(structure)


GENERIC, POINTWISE, ELEMENTWISE = _structured(_generic), _structured(_pointwise), _structured(_elementwise)
TRANSPOSE, BROADCAST, REDUCE = _structured(_transpose), _structured(_broadcast), _structured(_reduce)
CONTRACT, BY_NAME = _structured(_contract, accumulates=True), _structured(_by_name, accumulates=True)
BY_POSITION = _structured(_pointwise, counts=True)
INDEX = LoopIndex(lambda op: op.prototype.attribute("dim", IntegerAttr).value)
