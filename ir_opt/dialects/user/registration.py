"""Lets a user's code add ops, and say more about those that are known."""

from __future__ import annotations

import linecache
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from types import NoneType
from typing import Any, NamedTuple

from ir_opt.dialects.support.meanings import forget_guesses, forget_structure
from ir_opt.dialects.support.table import Dialect
from ir_opt.dialects.user.checks import CheckedPositions, check_agreement, verifying
from ir_opt.ir import definitions
from ir_opt.ir.definitions import OpDefinition, Trait
from ir_opt.ir.diagnostics import Diagnostic, MLIRError
from ir_opt.ir.guards import expect
from ir_opt.ir.interfaces import Allocation, Effects, RegionFlow, Repetition
from ir_opt.ir.signature import Signature
from ir_opt.ir.source import Position, Source
from ir_opt.ir.verifier import Declaration

_NAME = re.compile(r"@\S+|[\w$]+\.(?:[\w$.]+|\*)")
_LISTS = list, tuple, range
_ONLY_ALLOCATES = Effects(allocates=[0])


class _Registration(NamedTuple):
    """A call of `register_op`."""

    name: str
    file: str
    line: int

    @property
    def is_function(self) -> bool:
        return self.name[0] == "@"

    def error(self, message: str, key: str | None = None, *notes: Diagnostic) -> MLIRError:
        message = message.replace("'freed_by'", "'free'")  # As `Allocation` names it.
        lines = linecache.getlines(self.file)
        source = Source(self.file, "".join(lines) if len(lines) >= self.line else "\n" * self.line)
        return MLIRError(f"'{self.name}': {message}", Position(source, source.line_starts[self.line - 1]), *notes)


def register_op(
    name: str, *interfaces: object, traits: Trait = Trait.NONE, signature: str | None = None, syntax: str | None = None
) -> None:
    """Adds to what is known of an op for the rest of the process, also in IR that is already parsed.

    `name` is `dialect.op`, `dialect.*` for the ops that have no registration of their own, or
    `@function` for a function with no body. An interface replaces an earlier one of its kind.
    """
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise MLIRError(f"expected a name such as 'dialect.op', 'dialect.*' or '@function', but got {name!r}")
    expect(traits, Trait)
    expect(signature, str, NoneType)
    expect(syntax, str, NoneType)
    if (signature is None) != (syntax is None) or (signature is not None and (name[0] == "@" or name[-1] == "*")):
        raise MLIRError(f"'{name}': a signature and a syntax go together, and with the name of one op")
    definition = definitions.lookup(name)
    known = definition.signature if signature is None else Signature(signature)
    groups = set(known.groups) if known else set()
    for interface in interfaces:
        _check_interface(name, interface, known)
    if syntax is not None and (unknown := set(re.findall(r"\$(\w+)", syntax)) - groups):
        raise MLIRError(f"the syntax of '{name}' has ${min(unknown)}, which is not in its signature")
    if syntax is not None and (syntax.count("{") != syntax.count("}") or re.search(r"\{\s*\}", syntax)):
        raise MLIRError(f"in the syntax of '{name}', each pair of braces must hold an optional part")
    caller = sys._getframe(1)
    call = _Registration(name, caller.f_code.co_filename, caller.f_lineno)
    if traits and name[-1] == "*":
        raise call.error("'traits' apply to one op, not to a whole dialect")
    if any(isinstance(interface, Effects | Allocation) for interface in interfaces):
        check_agreement(call, _memory_keys(interfaces, definition))
        forget_guesses(definition)
    if any(isinstance(interface, Effects) for interface in interfaces):
        forget_structure(definition)

    traits |= definition.traits
    if signature is not None and syntax is not None:
        dialect, _, short_name = name.partition(".")
        regions = len(re.findall(r"(?<![$\w])region\b", syntax))
        Dialect(dialect).op(short_name, signature, syntax, regions=regions, successors=syntax.count("successor("))
    definitions.declare(name).traits = traits
    for interface in interfaces:
        definition.attach(_with_checked_positions(call, interface))
    if definition.get(Allocation) and not definition.get(Effects):
        definition.attach(_with_checked_positions(call, _ONLY_ALLOCATES))
    definition.attach(verifying(definition.interfaces.values()))
    for member in definitions.family_members(name):
        member.interfaces = dict(definition.interfaces)


def _check_interface(name: str, interface: object, signature: Signature | None) -> None:
    if isinstance(interface, type) or type(interface).__module__ == "builtins" or isinstance(interface, Trait):
        raise MLIRError(f"expected an instance of an interface, such as Effects(...), but got {interface!r}")
    _check_fields(name, interface)
    for key, selector in _selectors(interface).items():
        noun = "result" if key == "allocates" else "operand"
        if isinstance(selector, str):
            groups = {group.name for group in getattr(signature, f"{noun}s", ())}
            is_valid = selector == "all" or groups.issuperset(selector.split())
        elif isinstance(selector, _LISTS):
            is_valid = all(isinstance(position, int) for position in selector)
        else:
            is_valid = callable(selector)
        if not is_valid:
            expected = f"a list of positions, 'all', names of {noun}s from the signature or a function"
            raise MLIRError(f"'{name}': expected {expected} for '{key}', but got {selector!r}")
        if key == "views" and isinstance(selector, _LISTS) and len(selector) > 1:
            raise MLIRError(f"'{name}': expected one position for 'views', but got {selector!r}")


def _check_fields(name: str, interface: object) -> None:
    """A wrong value would not crash, but be taken for another: `barrier="no"` is true."""
    kinds: dict[str, Any] = {"str | None": (str, NoneType), "bool": (bool,), "Condition": (bool, Callable)}
    for field in fields(interface) if isinstance(interface, Effects | Allocation) else ():
        value = getattr(interface, field.name)
        if not isinstance(value, kinds.get(str(field.type), object)):
            raise MLIRError(f"'{name}': {value!r} is no value for '{field.name}'")
    if isinstance(interface, RegionFlow):
        expect(interface.repetition, Repetition)


def _selectors(interface: object) -> dict[str, Any]:
    keys = [field.name for field in fields(Effects) if field.type == "Selector"]
    return {key: getattr(interface, key) for key in keys} if isinstance(interface, Effects) else {}


def _with_checked_positions(call: _Registration, interface: object) -> object:
    if not isinstance(interface, Effects):
        return interface
    lists = {key: each for key, each in _selectors(interface).items() if isinstance(each, _LISTS) and each}
    checked: dict[str, Any] = {key: CheckedPositions(call, key, tuple(each)) for key, each in lists.items()}
    return replace(interface, **checked)


def _memory_keys(interfaces: Sequence[object], definition: OpDefinition) -> dict[str, Any]:
    """The TOML keys that say the same as these interfaces, joined with what the user said of the op before."""
    has_earlier = definitions.is_declared(definition.name) and Declaration in definition.interfaces
    latest_first = [*reversed(interfaces), *(definition.interfaces.values() if has_earlier else ())]
    effects = next((each for each in latest_first if isinstance(each, Effects)), _ONLY_ALLOCATES)
    allocation = next((each for each in latest_first if isinstance(each, Allocation)), Allocation())
    keys = _selectors(effects) | {"barrier": effects.barrier is True}
    keys |= {"freed_by": allocation.free, "uninitialized": allocation.uninitialized is True}
    if effects.allocates != "all" and not isinstance(effects.allocates, (*_LISTS, CheckedPositions)):
        keys |= {"allocates": [0], "views": ()}  # Which results a name or a function picks shows only in an op.
    return keys
