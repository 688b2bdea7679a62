"""The extra result by which a private function tells its callers whether they own another one.

It is an `i1` marked `{ir_opt.owns = N}`, where N is the number of that other result.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from ir_opt.analysis.find_functions import functions
from ir_opt.ir.attributes import ArrayAttr, DictionaryAttr, IntegerAttr, TypeAttr
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Call
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Opaque
from ir_opt.ir.rewiring import append_operand, append_receiver
from ir_opt.ir.symbols import is_private
from ir_opt.ir.types import I1, FunctionType, Type
from ir_opt.ir.values import Value
from ir_opt.rewrite.maker import Maker

_MARK = "ir_opt.owns"
_CALLED_FROM_C = "llvm.emit_c_interface"
_SYMBOL = re.compile(r'@(?:"([^"]*)"|([\w$.-]+))')
_TYPE, _RESULT_ATTRIBUTES = "function_type", "res_attrs"


def result_flags(function: Operation) -> dict[int, int]:
    """For each result that has a flag, the number of the flag."""
    listed, type = function.attributes.get(_RESULT_ATTRIBUTES), _type_of(function)
    if not (type and isinstance(listed, ArrayAttr)):
        return {}
    marks = (item.entries.get(_MARK) if isinstance(item, DictionaryAttr) else None for item in listed.items)
    results = enumerate(zip(marks, type.results, strict=False))
    return {mark.value: number for number, (mark, type) in results if isinstance(mark, IntegerAttr) and type == I1}


def can_take_flags(function: Operation) -> bool:
    return is_private(function) and _type_of(function) is not None and _CALLED_FROM_C not in function.attributes


def named_besides_calls(root: Operation) -> set[str]:
    """The symbols that something may reach with a signature that we cannot change, as through a table."""
    texts: list[str] = []
    bodies = set(functions(root))  # Passes follow only the calls in these.
    others = (op for op in root.walk() if not op.implements(Call) or bodies.isdisjoint(op.ancestors()))
    for prototype in {op.prototype for op in others}:
        texts += map(str, prototype.attributes.values())
        texts += [prototype.spelling.text] if isinstance(prototype.spelling, Opaque) else []
    return {quoted or bare for text in texts for quoted, bare in _SYMBOL.findall(text)}


def add_result_flag(function: Operation, number: int, calls: Iterable[Operation]) -> None:
    """It starts as false on each way out, which is always safe."""
    type = _type_of(function)
    assert type
    function.attributes[_TYPE] = TypeAttr(FunctionType(type.inputs, [*type.results, I1]))
    _describe_last_result(function, len(type.results), DictionaryAttr({_MARK: IntegerAttr(number)}))
    for op in (block.last for block in function.regions[0].blocks):
        if op and op.has_trait(Trait.RETURN):
            append_operand(op, Maker.before(op).value(False))
    for call in calls:
        append_receiver(call, I1)
        if _RESULT_ATTRIBUTES in call.attributes:
            _describe_last_result(call, len(type.results), DictionaryAttr({}))


def add_parameter(function: Operation, type: Type) -> Value:
    """After the others. The caller of this gives each call its argument."""
    old = _type_of(function)
    assert old
    function.attributes[_TYPE] = TypeAttr(FunctionType([*old.inputs, type], old.results))
    describe_last_argument(function)
    return append_receiver(function.regions[0].blocks[0], type)


def describe_last_argument(op: Operation) -> None:
    """For a function or a call that gets one more."""
    if isinstance(listed := op.attributes.get("arg_attrs"), ArrayAttr):
        op.attributes["arg_attrs"] = ArrayAttr([*listed.items, DictionaryAttr({})])


def _describe_last_result(op: Operation, number: int, attributes: DictionaryAttr) -> None:
    listed = op.attributes.get(_RESULT_ATTRIBUTES)
    earlier = listed.items if isinstance(listed, ArrayAttr) else [DictionaryAttr({})] * number
    op.attributes[_RESULT_ATTRIBUTES] = ArrayAttr([*earlier, attributes])


def _type_of(function: Operation) -> FunctionType | None:
    stated = None if function.is_opaque else function.attributes.get(_TYPE)
    return stated.value if isinstance(stated, TypeAttr) and isinstance(stated.value, FunctionType) else None
