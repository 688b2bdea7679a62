"""What is known about each kind of op, by name."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from enum import IntFlag, auto
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakValueDictionary

from ir_opt.ir import hooks, revision
from ir_opt.ir.signature import Signature

if TYPE_CHECKING:
    from ir_opt.ir.attributes import Attribute
    from ir_opt.ir.operation import Operation
    from ir_opt.ir.prototype import Prototype

T = TypeVar("T")


class Trait(IntFlag):
    NONE = 0
    TERMINATOR = auto()
    ISOLATED = auto()
    """Its regions use no value from outside."""
    SYMBOL_TABLE = auto()
    """Its region holds symbols, in any order and with no terminator."""
    FUNCTION = auto()
    RETURN = auto()
    STACK_SCOPE = auto()
    """Stack allocations inside it are released when it ends."""
    CONSTANT = auto()
    LEADS_BLOCK = auto()
    """No op may stand before it in its block."""
    LOGIC = auto()
    """A bitwise op, which has no effect and cannot trap."""
    RANK = auto()
    """Its result is the rank of a shaped value, and so is small."""


class OpDefinition:
    """Syntax and meaning are separate: an op may have a format, interfaces, both or neither."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.traits = Trait.NONE
        self.interfaces: dict[type, Any] = {}
        self.signature_text: str | None = None
        self.properties: Mapping[str, Attribute | None] = {}
        """The attributes that belong to the op, each with its default."""
        self.newer_properties: frozenset[str] = frozenset()
        """Those that MLIR 22 takes for ordinary attributes."""
        self.required: Mapping[str, type[Attribute]] = {}
        self.region_count: int | None = 0
        """None for any number."""
        self.successor_count: int | None = 0
        self.terminator: str | None = None
        """The op that must end each of its regions, which are then single blocks."""
        self.parents: tuple[str, ...] = ()
        self.check: Callable[[Prototype], str | None] | None = None
        """Names a fault in the types and attributes. It runs once for all ops that are written alike."""
        self.verify: Callable[[Operation], None] | None = None
        """Raises for a fault in the regions or the surroundings."""

    @cached_property
    def signature(self) -> Signature | None:
        return None if self.signature_text is None else Signature(self.signature_text)

    def get(self, interface: type[T]) -> T | None:
        return self.interfaces.get(interface)

    def attach(self, implementation: object) -> None:
        """Files it under its interface, which is its class or the root of its base classes."""
        classes = [kind for kind in type(implementation).__mro__ if kind not in (tuple, object)]
        self.interfaces[classes[-1]] = implementation
        revision.forget()


_declared: dict[str, OpDefinition] = {}
# Shared while some op has them, so that a later declaration reaches IR that is already parsed.
_undeclared: WeakValueDictionary[str, OpDefinition] = WeakValueDictionary()


def lookup(name: str) -> OpDefinition:
    """An op with no declaration of its own takes that of `dialect.*`, if there is one."""
    if name not in _declared:
        hooks.load_dialect(name.partition(".")[0])
    definition = _declared.get(name) or _undeclared.get(name)
    if definition is None:
        definition = _undeclared[name] = OpDefinition(name)
        if family := _declared.get(name.partition(".")[0] + ".*"):
            definition.interfaces = dict(family.interfaces)
    return definition


def declare(name: str) -> OpDefinition:
    """The definition to fill in. It lasts as long as the process."""
    definition = _declared[name] = lookup(name)
    _undeclared.pop(name, None)
    return definition


def family_members(name: str) -> list[OpDefinition]:
    """For `dialect.*`, the ops in use that have no declaration of their own."""
    return [member for member in _undeclared.values() if f"{member.name.partition('.')[0]}.*" == name]


def declared_names() -> list[str]:
    """Of the dialects loaded so far."""
    return [name for name in _declared if name[0] != "@" and name[-1] != "*"]


def is_declared(name: str) -> bool:
    return name in _declared


def external_function(name: str) -> OpDefinition | None:
    """A function with no body is declared like an op, under the name `@function`."""
    return _declared.get(f"@{name}")


def is_declarable(name: str) -> bool:
    """Whether a declaration file can name this one op or `@function`. TOML has no way to write a stray byte."""
    pattern = r"@[^@].*(?<!\.\*)" if name.startswith("@") else r"[^\s.*]+\.[^\s*]+"
    return re.fullmatch(pattern, name) is not None and not re.search("[\ud800-\udfff]", name)
