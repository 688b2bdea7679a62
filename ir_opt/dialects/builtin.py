"""The builtin dialect."""

from collections.abc import Iterable

from ir_opt.dialects.support.flow import verify_no_arguments
from ir_opt.dialects.support.table import PURE, STATELESS, Dialect
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Effects
from ir_opt.ir.operation import Operation
from ir_opt.syntax.codecs import OPTIONAL, SymbolName

op = Dialect("builtin", STATELESS).op


def _verify_module(module: Operation) -> None:
    if len(module.regions[0].blocks) != 1:
        raise module.error("expects region #0 to have 1 block")
    verify_no_arguments(module)


def _turned_into_numbers(cast: Operation) -> Iterable[int]:
    """Then the number is the address."""
    return range(len(cast.operands)) if any(not r.type.may_refer_to_memory for r in cast.results) else ()


op("module", "", "{$sym_name} attributes region", PURE,
   properties={"sym_name": SymbolName(), "sym_visibility": OPTIONAL},
   traits=Trait.ISOLATED | Trait.SYMBOL_TABLE, regions=1, verify=_verify_module)  # fmt: skip
op("unrealized_conversion_cast", "inputs* -> outputs*", "typed($inputs) to type($outputs) attrs",
   Effects(aliases="inputs", keeps=_turned_into_numbers))  # fmt: skip
