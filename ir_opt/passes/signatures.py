"""Gives a private function, and its calls, one more argument or result."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from ir_opt.analysis.find_functions import functions
from ir_opt.analysis.flow.call_graph import is_plain_call
from ir_opt.ir.attributes import ArrayAttr, Attribute, DictionaryAttr, TypeAttr, quoted
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces import Call
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Opaque, Prototype
from ir_opt.ir.rewiring import append_operand, append_receiver
from ir_opt.ir.symbols import is_private
from ir_opt.ir.types import FunctionType, Type
from ir_opt.ir.values import Value

_CALLED_FROM_C = "llvm.emit_c_interface"
_SYMBOL = re.compile(r'@(?:"([^"]*)"|([\w$.-]+))')
_TYPE, _ARGUMENT_ATTRIBUTES, _RESULT_ATTRIBUTES = "function_type", "arg_attrs", "res_attrs"
_NO_ATTRIBUTES = DictionaryAttr({})


def can_change_signature(function: Operation, mentions: Iterable[Operation]) -> bool:
    """As far as it and the ops that name it tell. It must not be `named_besides_calls` either."""
    is_ours = is_private(function) and _type_of(function) is not None and _CALLED_FROM_C not in function.attributes
    return is_ours and all(map(_can_change_call, mentions))


def _can_change_call(op: Operation) -> bool:
    call = op.interface(Call)
    return call is not None and is_plain_call(op) and not (call.is_indirect or op.is_opaque or effects_of(op))


def named_besides_calls(root: Operation) -> set[Operation]:
    """The functions that something may reach with a signature that we cannot change, as through a table."""
    bodies = set(functions(root))  # Passes follow only the calls in these.
    kinds = {(op.prototype, op.implements(Call) and not bodies.isdisjoint(op.ancestors())): op for op in root.walk()}
    named: set[str] = set()
    for (prototype, is_followed_call), op in kinds.items():
        symbols = _symbols_in(prototype)
        if is_followed_call:
            symbols -= Counter(spelling for name in Call.callee(op) for spelling in _spellings(name))
        named.update(symbols)
    return {body for body in bodies if body.symbol_name and not named.isdisjoint(_spellings(body.symbol_name))}


def _symbols_in(prototype: Prototype) -> Counter[str]:
    """As they are spelled, less the quotes."""
    texts = list(map(str, prototype.attributes.values()))
    texts += [prototype.spelling.text] if isinstance(prototype.spelling, Opaque) else []
    return Counter(in_quotes or bare for text in texts for in_quotes, bare in _SYMBOL.findall(text))


def _spellings(name: str) -> set[str]:
    return {name, quoted(name)[1:-1]}


def described_results(function: Operation) -> list[tuple[Type, Attribute]]:
    """Each with its attributes. Empty if no result has any."""
    listed, type = function.attributes.get(_RESULT_ATTRIBUTES), _type_of(function)
    return list(zip(type.results, listed.items, strict=False)) if type and isinstance(listed, ArrayAttr) else []


def add_parameter(function: Operation, type: Type) -> Value:
    """Each call then needs `add_argument`."""
    old = _type_of(function)
    assert old
    function.attributes[_TYPE] = TypeAttr(FunctionType([*old.inputs, type], old.results))
    _extend(function, _ARGUMENT_ATTRIBUTES, _NO_ATTRIBUTES)
    return append_receiver(function.regions[0].blocks[0], type)


def add_argument(call: Operation, value: Value) -> None:
    _extend(call, _ARGUMENT_ATTRIBUTES, _NO_ATTRIBUTES)
    append_operand(call, value)


def add_result(function: Operation, type: Type, attributes: DictionaryAttr) -> None:
    """Each return then needs one more operand, and each call `receive_result`."""
    old = _type_of(function)
    assert old
    function.attributes[_TYPE] = TypeAttr(FunctionType(old.inputs, [*old.results, type]))
    if not isinstance(function.attributes.get(_RESULT_ATTRIBUTES), ArrayAttr):
        function.attributes[_RESULT_ATTRIBUTES] = ArrayAttr([_NO_ATTRIBUTES] * len(old.results))
    _extend(function, _RESULT_ATTRIBUTES, attributes)


def receive_result(call: Operation, type: Type) -> None:
    append_receiver(call, type)
    _extend(call, _RESULT_ATTRIBUTES, _NO_ATTRIBUTES)


def _extend(op: Operation, name: str, attributes: DictionaryAttr) -> None:
    """Such a list is either absent, or has an entry for each argument or result."""
    if isinstance(listed := op.attributes.get(name), ArrayAttr):
        op.attributes[name] = ArrayAttr([*listed.items, attributes])


def _type_of(function: Operation) -> FunctionType | None:
    stated = None if function.is_opaque else function.attributes.get(_TYPE)
    return stated.value if isinstance(stated, TypeAttr) and isinstance(stated.value, FunctionType) else None
