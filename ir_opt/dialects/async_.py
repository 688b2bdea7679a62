"""The async dialect."""

from __future__ import annotations

from ir_opt.dialects.support.meanings import KEEPS, RETURN, STACKLESS_FUNCTION, UNKNOWN_CONCURRENCY
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.definitions import Trait
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.interfaces import Asynchronous, Call, Effects, JoinsGroup, Wait
from ir_opt.ir.types import Type
from ir_opt.syntax.formats import DeclaredFormat, Format
from ir_opt.syntax.reader import OpReader, Reading

_AWAIT = DeclaredFormat("$operand : type($operand) attrs", {})


def _read_await(r: OpReader) -> Reading:
    """The result is what an `!async.value<...>` holds."""
    yield from _AWAIT.read(r) or ()
    name, _, held = str(r.types["operand"][0]).partition("<")
    try:
        r.types["result"] = [Type.parse(held[:-1])] if name == "!async.value" else []
    except MLIRError:
        raise r.cursor.expected("a type in '!async.value'") from None


op, meaning = Dialect("async").op, Dialect("async").meaning

# fmt: off
op("await", "operand -> result?", Format(_AWAIT.usage, _read_await, _AWAIT.write), Effects(aliases="operand"),
   Wait(tokens="operand"))
op("await_all", "group: !async.group", "$group attrs", PURE, Wait(tokens="group"))
op("create_group", "size: index -> group: !async.group", "$size : type($group) attrs", PURE)
op("add_to_group", "token, group: !async.group -> rank: index", "$token, $group : type($token) attrs", PURE,
   JoinsGroup("token", "group"))
op("yield", "values*", "typed($values) attrs", PURE, traits=Trait.TERMINATOR)

meaning("execute", PURE, Asynchronous(after="all"), traits=Trait.STACK_SCOPE)
meaning("func", PURE, traits=STACKLESS_FUNCTION)
meaning("return", PURE, traits=RETURN)
meaning("call", Call(), Asynchronous())
meaning("coro.begin coro.end coro.free coro.id coro.save runtime.add_ref runtime.add_to_group runtime.await "
        "runtime.await_and_resume runtime.create runtime.create_group runtime.drop_ref runtime.is_error runtime.load "
        "runtime.num_worker_threads runtime.resume runtime.set_available runtime.set_error runtime.store", KEEPS)
meaning("coro.suspend", KEEPS, traits=Trait.TERMINATOR)
meaning("*", *UNKNOWN_CONCURRENCY)
# fmt: on
