"""Rewrite rules written as IR: what `@pattern` computes is replaced by what `@replacement` does."""

from __future__ import annotations

import re
import weakref
from collections.abc import Mapping
from types import NoneType

from ir_opt.ir import hooks
from ir_opt.ir.blocks import Block
from ir_opt.ir.builder import InsertionPoint, inherit_origin
from ir_opt.ir.cloning import IRMapping, clone_operation
from ir_opt.ir.definitions import Trait
from ir_opt.ir.diagnostics import MLIRError, note
from ir_opt.ir.effects import effects_of, has_timing
from ir_opt.ir.guards import expect
from ir_opt.ir.interfaces import Call
from ir_opt.ir.locations import Aliases
from ir_opt.ir.module import Module, as_operation
from ir_opt.ir.operation import Operation
from ir_opt.ir.rewriter import Listener, Rewriter, expect_listener
from ir_opt.ir.term import Term
from ir_opt.ir.types import FunctionType, TensorType
from ir_opt.ir.values import Value
from ir_opt.ir.verifier import SymbolUse
from ir_opt.rewrite.equivalence import Comparison

_ALIAS_NAME = re.compile(r"[#!][A-Za-z_][\w$-]*")


class PatternRewriter:
    """One rule. Make it with `from_module` or `parse`."""

    def __init__(self, module: Module | Operation) -> None:
        self._module = as_operation(module)
        _Rule(self._module)

    @staticmethod
    def from_module(module: Module | Operation) -> PatternRewriter:
        """The module is neither copied nor changed."""
        return PatternRewriter(module)

    @staticmethod
    def parse(
        text: str | bytes, aliases: Mapping[str, str | Term] | None = None, *, filename: str = "<string>"
    ) -> PatternRewriter:
        """`aliases` maps `!name` and `#name` to what they stand for. Each may use those before it."""
        seeds = dict(aliases) if isinstance(aliases, Mapping) else aliases
        del aliases  # The traceback of a failure holds this frame.
        expect(text, str, bytes)
        expect(seeds, dict, NoneType)
        module = hooks.parse_module(text, filename, _parse_aliases(seeds or {}))
        module.resources.borrows = True  # So a rule can name the program's weights without holding them.
        try:
            rule = PatternRewriter(module)
        except MLIRError:
            module.operation.erase()
            raise
        # IR is cyclic, so without this only the collector could free it.
        weakref.finalize(rule, module.operation.erase).atexit = False
        return rule

    def apply(self, module: Module | Operation, listener: Listener | None = None) -> int:
        """Replaces each match inside `module`, and returns how many there were.

        Each op that is there at the start is tried once as the end of a match, in the order of the text.
        New ops are not, so this terminates even if the replacement matches the pattern.
        """
        top = as_operation(module)
        expect_listener(listener)
        rule, count = _Rule(self._module), 0
        own = {op for block in (rule.pattern, rule.replacement) for op in block.owner.walk()}
        for op in [op for op in top.walk() if op.name == rule.root.name and op is not top and op not in own]:
            if type(op) is Operation and (found := rule.match(op)):
                rule.replace(op, found, Rewriter(InsertionPoint(op), listener))
                count += 1
        return count


def _parse_aliases(seeds: Mapping[str, str | Term]) -> Aliases:
    aliases: Aliases = {}
    for name, meaning in seeds.items():
        if not isinstance(name, str) or not _ALIAS_NAME.fullmatch(name):
            raise MLIRError(f"expected an alias such as '!t' or '#map', but got {name!r}")
        expect(meaning, str, Term)
        module = hooks.parse_module(f"{name} = {meaning}", "<aliases>", aliases)
        is_one_definition = module.body.first is None and len(module.aliases) == len(aliases) + 1
        module.operation.erase()
        if not is_one_definition:
            raise MLIRError(f"expected one type or attribute for '{name}', but got {meaning!r}")
        aliases = module.aliases
        module.resources.borrows = True
        if isinstance(meaning, Term) and meaning.names_resource:  # Its text has only the keys.
            aliases[name] = meaning.named(name)
    return aliases


class _Rule:
    """The two functions, checked. The pattern is matched backwards from `root`, whose results it returns."""

    def __init__(self, module: Operation) -> None:
        module.verify()
        self.pattern, self.replacement = _body(module, "pattern"), _body(module, "replacement")
        if (found := _signature(self.replacement)) != (expected := _signature(self.pattern)):
            message = f"@replacement has the signature '{found}', but @pattern has '{expected}'"
            raise MLIRError(message, self.replacement.owner.position, note("@pattern", self.pattern.owner.position))
        definers = {value.owner for value in _returned(self.pattern)}
        if len(definers) != 1 or not isinstance(root := definers.pop(), Operation):
            raise MLIRError("@pattern must return results of one op, where a match ends", self.pattern.owner.position)
        self.root = root
        self.ops = self.pattern.operations[:-1]
        self.comparison = Comparison()
        for op in self.ops:
            if not any(result.users for result in op.results):
                raise op.error("does not contribute to what @pattern returns")
        for matched, needed in zip(self.pattern.arguments, self.replacement.arguments, strict=True):
            if needed.users and not matched.users:
                message = f"@replacement uses {needed.name or 'an argument'}, which @pattern does not use and so match"
                raise MLIRError(message, self.replacement.owner.position)
        for op in self.replacement.owner.walk():
            if op.interface(SymbolUse):
                raise op.error("refers to a symbol, which @replacement cannot take along")

    def match(self, candidate: Operation) -> dict[object, Value | Operation] | None:
        """What each op and value of the pattern stands for."""
        found: dict[object, Value | Operation] = {self.root: candidate}
        for op in reversed(self.ops):
            counterpart = found[op]
            assert isinstance(counterpart, Operation)
            pairs = self.comparison.outside_pairs(op, counterpart)
            if pairs is None:
                return None
            for wanted, value in pairs:
                assert isinstance(wanted, Value) and isinstance(value, Value)
                if found.setdefault(wanted, value) is not value:
                    return None
                if definer := wanted.defining_op:
                    other = value.defining_op
                    if other is None or found.setdefault(definer, other) is not other:
                        return None
                    if definer.results.index(wanted) != other.results.index(value):
                        return None
        returned = _returned(self.pattern)
        pairs_of_results = zip(self.root.results, candidate.results, strict=True)
        return None if any(value.users and own not in returned for own, value in pairs_of_results) else found

    def replace(self, op: Operation, found: Mapping[object, Value | Operation], rewriter: Rewriter) -> None:
        mapping = IRMapping()
        for matched, argument in zip(self.pattern.arguments, self.replacement.arguments, strict=True):
            if isinstance(value := found.get(matched), Value):
                mapping.map(argument, value)
        last = _returned(self.replacement)[0].defining_op
        for template in self.replacement.operations[:-1]:
            copy = clone_operation(template, mapping)
            for inner in copy.walk():
                inherit_origin(inner, op)
                for result in inner.results:
                    result.name = None  # The rule's names would displace the program's own.
            if template is last and len(copy.results) == len(op.results) == 1:
                copy.result.name = op.result.name
            rewriter.insert(copy)
        values = dict(zip(_returned(self.pattern), map(mapping.lookup, _returned(self.replacement)), strict=True))
        # A result that the pattern does not return has no uses, so any value will do for it.
        rewriter.replace_op(op, [values.get(result) or next(iter(values.values())) for result in self.root.results])
        for leftover in [found[matched] for matched in reversed(self.ops)]:
            if type(leftover) is Operation and not any(result.users for result in leftover.results):
                rewriter.erase_op(leftover)


def _body(module: Operation, name: str) -> Block:
    """Of the function `@name`, which must be one block of side-effect-free ops."""
    ops = [op for region in module.regions for block in region for op in block]
    function = next((op for op in ops if op.has_trait(Trait.FUNCTION) and op.symbol_name == name), None)
    if function is None:
        raise MLIRError(f"a rule needs a function @{name}", next((op.position for op in ops), None))
    blocks = [block for region in function.regions for block in region]
    if len(blocks) != 1 or not (blocks[0].last and blocks[0].last.has_trait(Trait.RETURN)):
        raise MLIRError(f"@{name} must be one block that ends in a return", function.position)
    for op in function.walk():
        if op.is_opaque:
            raise op.error(f"is opaque: its syntax is unknown, so it cannot stand in @{name}")
        if op is not function and _has_side_effects(op):
            reason = "has side effects" if effects_of(op) else "may have side effects"
            raise op.error(f"{reason}, so it cannot stand in @{name}")
    return blocks[0]


def _has_side_effects(op: Operation) -> bool:
    if op.has_trait(Trait.TERMINATOR):
        return False
    effects = effects_of(op)
    # `Effects` speaks only of memory. An op with no results, such as an assertion, is there for some other effect.
    if effects is None or effects.allocated or effects.is_barrier or not op.results:
        return True
    if op.implements(Call) or has_timing(op.prototype.definition):
        return True
    touched = [value.type for value in effects.accessed + effects.freed + effects.kept]
    return any(type.may_refer_to_memory and not isinstance(type, TensorType) for type in touched)


def _returned(body: Block) -> list[Value]:
    assert body.last
    return body.last.operands


def _signature(body: Block) -> FunctionType:
    return FunctionType([value.type for value in body.arguments], [value.type for value in _returned(body)])
