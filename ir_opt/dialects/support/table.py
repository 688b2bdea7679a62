"""The rows that dialect files are written in."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from ir_opt.ir import definitions
from ir_opt.ir.attributes import Attribute
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Effects
from ir_opt.ir.interfaces.scalars import Stateless
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Prototype
from ir_opt.ir.types import Type, may_be_equal
from ir_opt.ir.values import Value
from ir_opt.syntax.codecs import Codec
from ir_opt.syntax.formats import DeclaredFormat, Format, Syntax

PURE = Effects()
"""The op touches no memory, and no result of it aliases a memref operand."""
STATELESS = Stateless()


class Dialect:
    def __init__(self, name: str, *interfaces: object) -> None:
        """Each of its ops gets these interfaces."""
        self.name, self.interfaces = name, interfaces

    def op(
        self,
        names: str,
        signature: str,
        syntax: str | Format | tuple[str | Format, ...],
        *interfaces: object,
        properties: Mapping[str, Codec] | None = None,
        traits: Trait = Trait.NONE,
        regions: int | None = 0,
        successors: int | None = 0,
        terminator: str | None = None,
        parents: str = "",
        check: Callable[[Prototype], str | None] | None = None,
        verify: Callable[[Operation], None] | None = None,
    ) -> None:
        """Ops with a format. `ir/signature.py` and `syntax/formats.py` describe the two strings."""
        codecs = properties or {}
        variants = syntax if isinstance(syntax, tuple) else (syntax,)
        formats = Syntax(tuple(DeclaredFormat(v, codecs) if isinstance(v, str) else v for v in variants))
        defaults: dict[str, Attribute | None] = {name: codec.default for name, codec in codecs.items()}
        required = {name: codec.required for name, codec in codecs.items() if codec.required}
        self.meaning(names, formats, *interfaces, traits=traits)
        for name in names.split():
            definition = definitions.declare(f"{self.name}.{name}")
            definition.signature_text = signature
            definition.properties, definition.required = defaults, required
            definition.region_count, definition.successor_count = regions, successors
            definition.terminator, definition.parents = terminator, tuple(parents.split())
            definition.check, definition.verify = check, verify

    def newer_properties(self, names: str, properties: str) -> None:
        """Marks properties that the ops gained after MLIR 22, which drops them from a `<{...}>`."""
        for name in names.split():
            definitions.declare(f"{self.name}.{name}").newer_properties = frozenset(properties.split())

    def meaning(self, names: str, *interfaces: object, traits: Trait = Trait.NONE) -> None:
        """Ops that are read as opaque. Their operands are counted in the order of the text.

        The name `*` stands for every op of the dialect that has no row, so its row comes last.
        """
        for name in names.split():
            definition = definitions.declare(f"{self.name}.{name}")
            definition.traits = traits
            for interface in (*self.interfaces, *interfaces):
                definition.attach(interface)


def types_match(values: Sequence[Value], types: Sequence[Type]) -> bool:
    return len(values) == len(types) and all(may_be_equal(v.type, t) for v, t in zip(values, types, strict=True))


def entry_arguments(op: Operation, region: int = 0) -> Sequence[Value]:
    if not op.regions[region].blocks:
        raise op.error(f"region #{region} failed to verify constraint: region with 1 blocks")
    return op.regions[region].blocks[0].arguments


def exits(op: Operation, region: int = 0) -> list[Operation]:
    """The terminators that leave a region."""
    return [block.last for block in op.regions[region].blocks if block.last and not block.last.successors]
