"""Gives the object model, which imports nothing above it, its parser, printer and dialects.

Each is imported on first use: by then the command line has turned the collector off and can end quietly on Ctrl-C.
"""

from __future__ import annotations

from ir_opt.ir import hooks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ir_opt.ir.blocks import Block
    from ir_opt.ir.locations import Aliases
    from ir_opt.ir.module import Module
    from ir_opt.ir.operation import Operation
    from ir_opt.ir.resources import Blob
    from ir_opt.ir.term import Term


def _load_dialect(name: str) -> None:
    from ir_opt import dialects

    hooks.load_dialect = dialects.load
    dialects.load(name)


def _parse_module(text: str | bytes, name: str, aliases: Aliases) -> Module:
    from ir_opt.ir.source import Source
    from ir_opt.syntax.decoding import decode
    from ir_opt.syntax.parser import parse

    return parse(Source(name, decode(text, name)), aliases=aliases)


def _parse_term(rule: str, text: str) -> Term:
    from ir_opt.syntax.parser import parse_term

    return parse_term(rule, text)


def _parse_resources(pieces: Sequence[str]) -> dict[tuple[str, ...], Blob]:
    from ir_opt.syntax.resources import parse_entries

    return parse_entries(pieces)


def _to_text(
    top: Module | Operation | Block,
    enable_debug_info: bool = False,
    print_generic_op_form: bool = False,
    use_local_scope: bool = False,
) -> str:
    from ir_opt.syntax.printer import PrintOptions, to_text

    return to_text(top, PrintOptions(print_generic_op_form, enable_debug_info, use_local_scope))


def _assign_names(root: Operation) -> None:
    from ir_opt.syntax.names import assign_names

    assign_names(root)


def connect() -> None:
    hooks.load_dialect = _load_dialect
    hooks.parse_module = _parse_module
    hooks.parse_term = _parse_term
    hooks.parse_resources = _parse_resources
    hooks.to_text = _to_text
    hooks.assign_names = _assign_names
