"""How a format spells one of the op's properties."""

from __future__ import annotations

from ir_opt.ir.attributes import UNIT, Attribute, IntegerArrayAttr, IntegerAttr, StringAttr, SymbolRefAttr
from ir_opt.ir.term import Part
from ir_opt.ir.types import I64, IntegerType, without_default_type
from ir_opt.syntax.cursor import Cursor
from ir_opt.syntax.writer import Unprintable


class Codec:
    """Spells the property as any attribute is spelled."""

    def __init__(self, required: type[Attribute] | None = None, default: Attribute | None = None) -> None:
        self.required = required
        self.default = default

    def starts(self, cursor: Cursor) -> bool:
        """For a property that begins an optional group."""
        return False

    def read(self, cursor: Cursor) -> Attribute:
        return cursor.attribute()

    def write(self, value: Attribute) -> Part:
        return value


class Text(Codec):
    """A string with no type after it."""

    def starts(self, cursor: Cursor) -> bool:
        return cursor.at('"')

    def read(self, cursor: Cursor) -> Attribute:
        return StringAttr(cursor.string())


class Number(Codec):
    """An `i64` with no type after it."""

    def read(self, cursor: Cursor) -> Attribute:
        return IntegerAttr(cursor.integer())

    def write(self, value: Attribute) -> Part:
        return without_default_type(value)


class SymbolName(Codec):
    """`@name`, held as a string."""

    def starts(self, cursor: Cursor) -> bool:
        return cursor.at("@")

    def read(self, cursor: Cursor) -> Attribute:
        return StringAttr(cursor.symbol_name())

    def write(self, value: Attribute) -> Part:
        if not isinstance(value, StringAttr):
            raise Unprintable
        return SymbolRefAttr(value.value)


class Flag(Codec):
    """A keyword for a unit attribute."""

    def __init__(self, keyword: str) -> None:
        super().__init__()
        self.keyword = keyword

    def starts(self, cursor: Cursor) -> bool:
        return cursor.at(self.keyword)

    def read(self, cursor: Cursor) -> Attribute:
        cursor.expect(self.keyword)
        return UNIT

    def write(self, value: Attribute) -> Part:
        return self.keyword


class Choice(Codec):
    """A keyword for an integer."""

    def __init__(self, keywords: str, type: IntegerType = I64, required: bool = True) -> None:
        super().__init__(IntegerAttr if required else None)
        self.keywords = keywords.split()
        self.type = type

    def starts(self, cursor: Cursor) -> bool:
        return cursor.peek_name() in self.keywords

    def read(self, cursor: Cursor) -> Attribute:
        start = cursor.offset
        keyword = cursor.string() if cursor.at('"') else cursor.peek_name() and cursor.name()
        if keyword not in self.keywords:
            raise cursor.error(f"expected one of: {', '.join(self.keywords)}", start)
        return IntegerAttr(self.keywords.index(keyword), self.type)

    def write(self, value: Attribute) -> Part:
        if not isinstance(value, IntegerAttr) or value.value not in range(len(self.keywords)):
            raise Unprintable
        return self.keywords[value.value]


class Options(Codec):
    """`fastmath<nnan,ninf>` for `#arith.fastmath<nnan,ninf>`."""

    def __init__(self, attribute_name: str, separator: str, has_default: bool = True) -> None:
        super().__init__(default=Attribute(f"{attribute_name}<none>") if has_default else None)
        self.prefix, _, self.keyword = attribute_name.rpartition(".")
        self.separator = separator

    def starts(self, cursor: Cursor) -> bool:
        return cursor.at(self.keyword)

    def read(self, cursor: Cursor) -> Attribute:
        cursor.expect(self.keyword)
        return Attribute(f"{self.prefix}.{self.keyword}<{self.separator.join(cursor.enclosed('<>', cursor.name))}>")

    def write(self, value: Attribute) -> Part:
        if not str(value).startswith(f"{self.prefix}.{self.keyword}<"):
            raise Unprintable
        return str(value)[len(self.prefix) + 1 :]


class Integers(Codec):
    """`[1, 2]` for `array<i64: 1, 2>`."""

    def __init__(self, type: IntegerType = I64, required: bool = True) -> None:
        super().__init__(IntegerArrayAttr if required else None)
        self.type = type

    def read(self, cursor: Cursor) -> Attribute:
        return IntegerArrayAttr(cursor.enclosed("[]", cursor.integer), self.type)

    def write(self, value: Attribute) -> Part:
        if not isinstance(value, IntegerArrayAttr):
            raise Unprintable
        return str(list(value.values))


OPTIONAL = Codec()
