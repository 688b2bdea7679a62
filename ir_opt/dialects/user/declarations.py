"""Gives a user's ops and external functions the interfaces that a declaration file describes."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import fields

from ir_opt.dialects.support.meanings import RETURN, forget_guesses, forget_structure
from ir_opt.dialects.user.checks import CheckedPositions, verifying
from ir_opt.dialects.user.declaration_file import OP_KEYS, Entry, read_entries
from ir_opt.ir import definitions
from ir_opt.ir.definitions import Trait
from ir_opt.ir.guards import expect
from ir_opt.ir.interfaces import (
    Allocation,
    Asynchronous,
    Call,
    ConditionalFree,
    Effects,
    RegionFlow,
    Repetition,
    Selector,
    Wait,
)
from ir_opt.ir.interfaces.scalars import SameAllocation, TakesAddress
from ir_opt.ir.operation import Operation

_TRAITS = {
    "module": Trait.SYMBOL_TABLE,
    "function": Trait.FUNCTION | Trait.STACK_SCOPE,
    "return": RETURN,
    "terminator": Trait.TERMINATOR,
}
_REPETITIONS = {"once": Repetition.ONE_REGION, "loop": Repetition.LOOP, "parallel": Repetition.PARALLEL}
_EFFECT_KEYS = [field.name for field in fields(Effects) if field.name in OP_KEYS]
# These promise that an op does nothing else, which an entry for it may contradict.
_MEMORY_INTERFACES = (
    Effects,
    Allocation,
    ConditionalFree,
    SameAllocation,
    TakesAddress,
)

_before_any_file: dict[str, tuple[Trait, dict[type, object]]] = {}
"""What each entry builds on, so that a later entry for an op replaces an earlier one."""


def load_ops(path: str | os.PathLike[str]) -> None:
    """Declares the ops and external functions in a TOML file, for the rest of the process.

    Raises `MLIRError` for a bad file, of which nothing is then declared.
    """
    expect(path, str, os.PathLike)
    entries = read_entries(path)
    ops = {entry.name: entry for entry in entries if not entry.is_function}
    for entry in ops.values():
        if (free := entry.keys.get("freed_by")) and not _frees(free, ops.get(free)):
            raise entry.error(f"'freed_by' names '{free}', which is not declared with 'frees'", "freed_by")
    for entry in entries:
        _declare(entry)


def _frees(name: str, entry: Entry | None) -> bool:
    if entry:
        return bool(entry.keys.get("frees"))
    effects = definitions.lookup(name).get(Effects)
    return bool(effects and effects.frees)


def _declare(entry: Entry) -> None:
    name = f"@{entry.name}" if entry.is_function else entry.name
    definition = definitions.lookup(name)  # This loads a built-in dialect, which so cannot undo the entry later.
    own = definition.interfaces if definitions.is_declared(name) else {}
    traits, interfaces = _before_any_file.setdefault(name, (definition.traits, own))
    definitions.declare(name)
    definition.traits = traits | _TRAITS.get(entry.keys.get("role", ""), Trait.NONE)
    definition.interfaces = {kind: kept for kind, kept in interfaces.items() if kind not in _MEMORY_INTERFACES}
    forget_guesses(definition)
    forget_structure(definition)
    described = list(_interfaces(entry))
    for interface in *described, verifying(described):
        definition.attach(interface)
    for member in definitions.family_members(name):
        member.interfaces = dict(definition.interfaces)


def _interfaces(entry: Entry) -> Iterator[object]:
    keys = entry.keys
    if keys.get("role") == "call":
        yield Call()
    if keys.get("role") != "call" or any(key in keys for key in _EFFECT_KEYS):
        selectors = {key: _selector(entry, key) for key in _EFFECT_KEYS if key != "barrier"}
        yield Effects(**selectors, whole_view=False, barrier=keys.get("barrier", False))
    if keys.get("freed_by") or keys.get("uninitialized"):
        yield Allocation(free=keys.get("freed_by"), uninitialized=keys.get("uninitialized", False))
    if keys.get("asynchronous"):
        yield Asynchronous(after=_selector(entry, "after"), queue=_queue(keys.get("queue")))
    if keys.get("waits") or keys.get("drains"):
        yield Wait(tokens=_selector(entry, "waits"), queue=_queue(keys.get("drains")))
    if "regions" in keys:
        yield RegionFlow(_REPETITIONS[keys["regions"]])


def _queue(name: str | None) -> Callable[[Operation], Hashable] | None:
    return (lambda op: ("declared", name)) if name else None


def _selector(entry: Entry, key: str) -> Selector:
    listed: Sequence[int] | str = entry.keys.get(key, ())
    return listed if not listed or isinstance(listed, str) else CheckedPositions(entry, key, tuple(listed))
