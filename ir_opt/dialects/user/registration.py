"""Lets a user's code add ops, and say more about those that are known."""

from __future__ import annotations

import re
from dataclasses import fields
from types import NoneType

from ir_opt.dialects.support.table import Dialect
from ir_opt.ir import definitions
from ir_opt.ir.definitions import Trait
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.guards import expect
from ir_opt.ir.interfaces import Allocation, Effects
from ir_opt.ir.signature import Signature

_NAME = re.compile(r"@\S+|[\w$]+\.(?:[\w$.]+|\*)")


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
        _check_interface(name, interface, groups)
    if syntax is not None and (unknown := set(re.findall(r"\$(\w+)", syntax)) - groups):
        raise MLIRError(f"the syntax of '{name}' has ${min(unknown)}, which is not in its signature")
    if syntax is not None and (syntax.count("{") != syntax.count("}") or re.search(r"\{\s*\}", syntax)):
        raise MLIRError(f"in the syntax of '{name}', each pair of braces must hold an optional part")

    traits |= definition.traits
    if signature is not None and syntax is not None:
        dialect, _, short_name = name.partition(".")
        regions = len(re.findall(r"(?<![$\w])region\b", syntax))
        Dialect(dialect).op(short_name, signature, syntax, regions=regions, successors=syntax.count("successor("))
    definitions.declare(name).traits = traits
    for interface in interfaces:
        definition.attach(interface)
    if definition.get(Allocation) and not definition.get(Effects):
        definition.attach(Effects(allocates=[0]))
    for member in definitions.family_members(name):
        member.interfaces = dict(definition.interfaces)


def _check_interface(name: str, interface: object, groups: set[str]) -> None:
    if isinstance(interface, type) or type(interface).__module__ == "builtins" or isinstance(interface, Trait):
        raise MLIRError(f"expected an instance of an interface, such as Effects(...), but got {interface!r}")
    for field in fields(interface) if isinstance(interface, Effects) else ():
        selector = getattr(interface, field.name)
        if isinstance(selector, str):
            is_valid = selector == "all" or groups.issuperset(selector.split())
        elif isinstance(selector, list | tuple | range):
            is_valid = all(isinstance(position, int) for position in selector)
        else:
            is_valid = callable(selector) or field.type != "Selector"
        if not is_valid:
            expected = "a list of positions, 'all', names from the signature or a function"
            raise MLIRError(f"'{name}': expected {expected} for '{field.name}', but got {selector!r}")
