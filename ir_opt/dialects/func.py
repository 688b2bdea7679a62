"""The func dialect."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ir_opt.dialects.support.table import PURE, Dialect, types_match
from ir_opt.ir.attributes import ArrayAttr, DictionaryAttr, StringAttr, SymbolRefAttr, TypeAttr
from ir_opt.ir.definitions import Trait
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.interfaces import Call
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Hole, Prototype
from ir_opt.ir.types import FunctionType, Type, may_be_equal, result_list
from ir_opt.ir.verifier import SymbolUse
from ir_opt.syntax.codecs import OPTIONAL, Codec
from ir_opt.syntax.formats import Format
from ir_opt.syntax.reader import OpReader, Reading
from ir_opt.syntax.shapes import Argument
from ir_opt.syntax.writer import OpWriter, Piece, Unprintable

_VISIBILITIES = ("public", "private", "nested")
Resolver = Callable[[tuple[str, ...]], Operation | None]


def _read_function(r: OpReader) -> Reading:
    cursor = r.cursor
    if cursor.peek_name() in _VISIBILITIES:
        r.attributes["sym_visibility"] = StringAttr(cursor.name())
    r.attributes["sym_name"] = StringAttr(cursor.symbol_name())
    arguments: list[Argument] = []

    def described_type() -> tuple[Type, DictionaryAttr]:
        return cursor.type(), DictionaryAttr(cursor.dictionary() if cursor.at("{") else {})

    def parameter() -> tuple[Type, DictionaryAttr]:
        hole = cursor.value() if cursor.at("%") else None
        if hole is not None:
            cursor.expect(":")
        described, location = described_type(), cursor.trailing_location()
        if hole is not None:
            arguments.append(Argument(hole, described[0], location))
        return described

    inputs, results = cursor.enclosed("()", parameter), []
    if arguments and len(arguments) != len(inputs):
        raise cursor.expected("every argument to have a name, or none")
    if cursor.accept("->"):
        results = cursor.enclosed("()", described_type) if cursor.at("(") else [(cursor.type(), DictionaryAttr({}))]
    r.attributes["function_type"] = TypeAttr(FunctionType([t for t, _ in inputs], [t for t, _ in results]))
    for name, described in ("arg_attrs", inputs), ("res_attrs", results):
        if any(dictionary.entries for _, dictionary in described):
            r.attributes[name] = ArrayAttr(dictionary for _, dictionary in described)
    r.dictionary(keyword=True)
    if cursor.at("{") and not cursor.at("{-#"):
        brace, opening = cursor.offset, r.region(arguments)
        if cursor.at("}") and not arguments:
            raise cursor.error("expected non-empty function body", brace)
        yield opening


def _write_function(w: OpWriter) -> None:
    attributes, type = w.prototype.attributes, _type_of(w.prototype)
    blocks = w.op.regions[0].blocks

    def described(name: str, types: Sequence[Type]) -> list[list[Piece]]:
        listed = attributes.get(name)
        dictionaries = listed.items if isinstance(listed, ArrayAttr) else [DictionaryAttr({})] * len(types)
        return [[t] if str(d) == "{}" else [t, " ", d] for t, d in zip(types, dictionaries, strict=True)]

    inputs, results = described("arg_attrs", type.inputs), described("res_attrs", type.results)
    for number, argument in enumerate(blocks[0].arguments if blocks else ()):
        inputs[number][:0] = Hole("argument", number), ": "
        inputs[number] += w.location_of(argument)
    if visibility := attributes.get("sym_visibility"):
        if not isinstance(visibility, StringAttr):
            raise Unprintable
        w.write(" ", visibility.value)
    w.write(" ", SymbolRefAttr(w.prototype.attribute("sym_name", StringAttr).value), "(")
    w.joined(inputs)
    w.write(")")
    if any(len(pieces) > 1 for pieces in results):
        w.write(" -> (")
        w.joined(results)
        w.write(")")
    elif results:
        w.write(" -> ", *result_list(type.results))
    w.dictionary(("sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs"), keyword=True)
    if blocks:
        w.region(named_arguments=len(inputs))


def _type_of(function: Prototype) -> FunctionType:
    type = function.attribute("function_type", TypeAttr).value
    assert isinstance(type, FunctionType)
    return type


def _check_function(function: Prototype) -> str | None:
    type = function.attribute("function_type", TypeAttr).value
    if not isinstance(type, FunctionType):
        return "requires a function type"
    for name, types in ("arg_attrs", type.inputs), ("res_attrs", type.results):
        listed = function.attributes.get(name)
        if listed and not (isinstance(listed, ArrayAttr) and len(listed.items) == len(types)):
            return f"expects '{name}' to have {len(types)} elements"
    visibility = function.attributes.get("sym_visibility")
    if visibility and str(visibility).strip('"') not in _VISIBILITIES:
        return f'visibility expected to be one of ["public", "private", "nested"], but got {visibility}'
    return None


def _verify_function(function: Operation) -> None:
    blocks, inputs = function.regions[0].blocks, _type_of(function.prototype).inputs
    parent = function.parent
    if parent and parent.prototype.definition.signature and not parent.has_trait(Trait.SYMBOL_TABLE):
        raise function.error("symbol's parent must have the SymbolTable trait")
    if not blocks and str(function.attributes.get("sym_visibility", '"public"')) == '"public"':
        raise function.error("symbol declaration cannot have public visibility")
    if blocks and not types_match(blocks[0].arguments, inputs):
        raise function.error(f"entry block must have {len(inputs)} arguments to match function signature")


def _verify_return(op: Operation) -> None:
    function = op.parent
    if function is None or function.is_opaque or function.prototype.fault:
        return
    expected, name = _type_of(function.prototype).results, function.symbol_name
    if len(op.operands) != len(expected):
        raise op.error(f"has {len(op.operands)} operands, but enclosing function (@{name}) returns {len(expected)}")
    for number, (type, wanted) in enumerate(zip(op.prototype.operand_types, expected, strict=True)):
        if not may_be_equal(type, wanted):
            message = f"type of return operand {number} ('{type}') doesn't match function result type ('{wanted}')"
            raise MLIRError(f"{message} in function @{name}", op.position)


def _referenced_type(op: Operation, attribute: str, resolve: Resolver) -> FunctionType | None:
    """None if the symbol belongs to an op that we cannot read."""
    path = op.prototype.attribute(attribute, SymbolRefAttr).path
    function = resolve(path)
    if function and function.name == "func.func" and not function.is_opaque and not function.prototype.fault:
        return _type_of(function.prototype)
    if function and (function.is_opaque or not function.prototype.definition.signature):
        return None
    raise op.error(f"'{path[-1]}' does not reference a valid function")


def _verify_call(call: Operation, resolve: Resolver) -> None:
    if callee := _referenced_type(call, "callee", resolve):
        prototype = call.prototype
        sides = (
            ("operand", prototype.operand_types, callee.inputs),
            ("result", prototype.result_types, callee.results),
        )
        for noun, provided, expected in sides:
            if len(provided) != len(expected):
                raise call.error(f"incorrect number of {noun}s for callee")
            for number, (type, wanted) in enumerate(zip(provided, expected, strict=True)):
                if not may_be_equal(type, wanted):
                    detail = f"expected {noun} type '{wanted}', but provided '{type}' for {noun} number {number}"
                    place = f" at index {number}" if noun == "result" else ""
                    raise call.error(f"{noun} type mismatch{place}: {detail}")


def _verify_constant(constant: Operation, resolve: Resolver) -> None:
    type = _referenced_type(constant, "value", resolve)
    if type and not may_be_equal(type, constant.result.type):
        raise constant.error("reference to function with mismatched type")


def _read_indirect_call(r: OpReader) -> None:
    r.operands = {"callee": [r.cursor.value()], "arguments": r.cursor.enclosed("()", r.cursor.value)}
    r.dictionary()
    r.cursor.expect(":")
    if not isinstance(type := r.cursor.type(), FunctionType):
        raise r.cursor.expected("a function type")
    r.types = {"callee": [type], "arguments": type.inputs, "results": type.results}


def _write_indirect_call(w: OpWriter) -> None:
    w.write(" ", *w.operands("callee"), "(")
    w.values("arguments")
    w.write(")")
    w.dictionary()
    w.write(" : ", *w.prototype.types("callee"))


def _check_indirect_call(call: Prototype) -> str | None:
    fits = may_be_equal(call.types("callee")[0], FunctionType(call.types("arguments"), call.types("results")))
    return None if fits else "failed to verify that the callee's type matches the arguments and results"


_FUNCTION = Format(
    "[visibility] @name(arguments) [-> results] [attributes {...}] [region]", _read_function, _write_function
)
_INDIRECT_CALL = Format("$callee($arguments) attrs : type($callee)", _read_indirect_call, _write_indirect_call)
_ANNOTATIONS = {"arg_attrs": OPTIONAL, "res_attrs": OPTIONAL, "no_inline": OPTIONAL}

op = Dialect("func").op

# fmt: off
op("func", "", _FUNCTION, PURE, traits=Trait.FUNCTION | Trait.ISOLATED | Trait.STACK_SCOPE, regions=1,
   properties={"sym_name": Codec(StringAttr), "function_type": Codec(TypeAttr), "sym_visibility": OPTIONAL,
               **_ANNOTATIONS},
   check=_check_function, verify=_verify_function)
op("return", "values*", "attrs typed($values)", PURE, traits=Trait.TERMINATOR | Trait.RETURN,
   parents="func.func", verify=_verify_return)
op("call", "arguments* -> results*", "$callee($arguments) attrs : functional($arguments, $results)",
   Call(), SymbolUse(_verify_call), properties={"callee": Codec(SymbolRefAttr), **_ANNOTATIONS})
op("call_indirect", "callee, arguments* -> results*", _INDIRECT_CALL, Call("arguments", is_indirect=True),
   properties={"arg_attrs": OPTIONAL, "res_attrs": OPTIONAL}, check=_check_indirect_call)
op("constant", "-> result", "attrs $value : type($result)", PURE, SymbolUse(_verify_constant),
   properties={"value": Codec(SymbolRefAttr)})
# fmt: on
