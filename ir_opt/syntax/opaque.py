"""Finds the structure of an op whose syntax we do not know, and keeps the rest as written."""

from __future__ import annotations

from collections.abc import Generator

from ir_opt.ir import definitions
from ir_opt.ir.definitions import OpDefinition, Trait
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.locations import Location
from ir_opt.ir.prototype import Hole, Opaque, Prototype
from ir_opt.ir.term import Term
from ir_opt.ir.types import UNKNOWN
from ir_opt.syntax import lexical
from ir_opt.syntax.cursor import Cursor
from ir_opt.syntax.default_dialects import FULLY_FORMATTED, SHORTENED, default_dialect
from ir_opt.syntax.lexical import CLOSERS, HOLE, RESULTS, SURE_START, TRIVIA, match_end, pattern
from ir_opt.syntax.resources import mention_at
from ir_opt.syntax.shapes import OPAQUE_CONTEXT, OpaqueShape, Opening, Results

_MAX_RESULTS = 1 << 16
_TOKEN = pattern(r"[#!]?[A-Za-z_][\w$.]*+(?:-[\w$.-]*+)?+|[#!][\w$.-]++|[-=]>|[\d.]++(?:, *+-?[\d.]++)*+|.")
_TERMINATOR_NAME = pattern(
    r"(?:[\w$.]*[._])?(?:yield|return|terminator|(?:end|break|continue)(?=\s*+\}))(?![\w$.])(?!\s*+[=,])"
)
_LONE_NAME = pattern(r"([A-Za-z_][\w$.]*+)\s*+(?:\{[^{}%]*+\}\s*+)?+(?=\})|(?=\})")
_UNPREFIXED_OP = pattern(r'[A-Za-z_][\w$]*+\s++[\w%@"{]')
_SHORT_NAME = pattern(r"([A-Za-z_]\w*+)(?![$.]|\s*+[=,])")
_PARAMETERS = pattern(r"\s*+(?:<[^\n(]{0,400}>)?\s*+\((?:[^%()]|\([^%()]*+\)){0,400}+%[\w$.-]++\s*+[:\"]")
# After one of these the op goes on, but a list of types may be empty.
_BEFORE_TYPES = frozenset((":", "->"))
_BEFORE_VALUES = frozenset((",", "=", "=>"))


class OpaqueReader:
    def __init__(self, cursor: Cursor, definition: OpDefinition, context: str) -> None:
        self.cursor = cursor
        self.text = cursor.text
        self.definition = definition
        self.context = context
        self.inner_context = default_dialect(definition.name) or OPAQUE_CONTEXT
        self.parts: list[str | Term | Hole] = []
        self.brackets: list[tuple[str, int]] = []
        """The closer that each open bracket awaits, and where it was opened."""
        self.previous = ""
        """The last token, or just the sigil of a name."""
        self.binds_names = False
        """The text since the last region has an `=` or an `in` after a value or a `)`."""
        self.list_end = 0
        """No op starts before this offset, where a list of operands ends."""
        self.values: list[int] = []
        """The value holes since the last region."""
        self.region_count = 0
        self.symbol: tuple[str, ...] = ()
        self.symbol_end = 0
        self.looks_like_function = False

    def read(self, results: Results, lacks_prefix: bool) -> Generator[Opening, None, OpaqueShape]:
        """The cursor is after the op's name."""
        cursor = self.cursor
        result_count = sum(count for _, count in results)
        if result_count > _MAX_RESULTS:
            raise cursor.error(f"an op of unknown syntax has at most {_MAX_RESULTS} results")
        location = None
        while not self._at_end() and not (location := self._trailing_location()):
            self._add_spacing()
            if cursor.at("{") and self._opens_region():
                yield self._region()
                self.binds_names, self.previous = False, "}"
            else:
                self._add_token()
        prototype = Prototype(self.definition, {}, (), [UNKNOWN] * result_count, None, cursor.source)
        shape = OpaqueShape(prototype, results, Opaque(tuple(self.parts), self.symbol, lacks_prefix=lacks_prefix))
        shape.location = location
        if self.looks_like_function and not results and not self.region_count:
            shape.parameters = self.values
        return shape

    def _at_end(self) -> bool:
        cursor, text = self.cursor, self.text
        if any(closer != ">" for closer, _ in self.brackets[-8:]):
            if cursor.offset == len(text):
                raise self._unclosed()
            return False
        if cursor.offset == len(text) or cursor.at("}") or cursor.at("{-#"):
            return True
        starts_line = cursor.on_new_line()
        if self.previous in _BEFORE_TYPES and not starts_line:
            return False
        if self.previous in _BEFORE_VALUES and not (starts_line and cursor.at("%")):
            return False
        if cursor.at("%"):
            return self._at_results(may_lack_prefix=starts_line and not self.brackets)
        if self.brackets:
            return False
        if not starts_line:
            return self._at_known_statement()
        if SURE_START.match(text, cursor.offset) or lexical.ALIAS_DEFINITION.match(text, cursor.offset):
            return True
        if self.context == OPAQUE_CONTEXT:
            return bool(_TERMINATOR_NAME.match(text, cursor.offset))
        return self._is_short_op_name(cursor.offset, self.context)

    def _is_short_op_name(self, offset: int, context: str) -> bool:
        name = _SHORT_NAME.match(self.text, offset)
        return name is not None and f"{context}.{name[1]}" in SHORTENED

    def _at_results(self, may_lack_prefix: bool) -> bool:
        text, offset = self.text, self.cursor.offset
        if offset < self.list_end:
            return False
        if not (results := RESULTS.match(text, offset)):
            self.list_end = match_end(lexical.RESULT_LIST, text, offset)
            return False
        if may_lack_prefix and self.context not in FULLY_FORMATTED:
            return True
        return bool(SURE_START.match(text, offset)) or self._is_short_op_name(results.end(), self.context)

    def _at_known_statement(self) -> bool:
        """Within a line: an op with a format and no results, which no other op would name as a keyword."""
        cursor = self.cursor
        name = cursor.peek_name() if cursor.offset > cursor.last_end else ""
        if name and self._is_short_op_name(cursor.offset, self.context):
            return name in ("return", "yield") or bool(definitions.lookup(f"{self.context}.{name}").signature)
        if name == "return":
            return self.context == "func"
        signature = definitions.lookup(name).signature if "." in name else None
        return bool(signature and not signature.results and SURE_START.match(self.text, cursor.offset))

    def _trailing_location(self) -> Location | None:
        cursor = self.cursor
        if self.brackets or self.previous in _BEFORE_VALUES or not cursor.at("loc"):
            return None
        start, earlier_forward = cursor.last_end, len(cursor.file.forward_locations)
        previous = self.previous
        try:
            location = cursor.trailing_location()
            self.previous = ")"
            if self._at_end():
                return location
        except MLIRError:
            pass  # Then `loc` is one of the op's own keywords.
        cursor.seek(start)
        self.previous = previous
        del cursor.file.forward_locations[earlier_forward:]
        return None

    def _add_spacing(self) -> None:
        cursor = self.cursor
        if cursor.on_new_line():
            depth = len(self.brackets) - (self.text[cursor.offset] in ")]}>") if self.brackets else 2
            self._add("\n" + "  " * min(depth, 8))
        elif cursor.offset > cursor.last_end:
            self._add(" ")

    def _add(self, text: str) -> None:
        last = self.parts[-1] if self.parts else None
        if isinstance(last, str) and len(last) + len(text) < 1000:
            self.parts[-1] = last + text
        else:
            self.parts.append(text)

    def _add_token(self) -> None:
        cursor, text = self.cursor, self.text
        start = cursor.offset
        previous = self.previous
        first = self.previous = text[start]
        if first in "%^" and HOLE.match(text, start):
            if first == "%":
                self.values.append(cursor.value())
                self.parts.append(Hole("operand", self.values[-1]))
            else:
                self.parts.append(Hole("successor", cursor.block()))
            return
        if first == "d" and (mention := mention_at(text, start, cursor.file.resources)):
            self.parts.append(mention[0])
            cursor.seek(mention[1])
            return
        if first.isspace() and (error := cursor.stray_space()):
            raise error
        end = lexical.string_end(cursor.source, start) if first == '"' else match_end(_TOKEN, text, start)
        token = self.previous = text[start:end]
        self.binds_names |= (previous, token) in (("%", "="), ("%", "in"), (")", "="), (")", "in"))
        if first in "#!" and len(token) > 1 and (term := self._term(token)):
            self.parts.append(term)
            return
        if first == "@" and not self.brackets and start >= self.symbol_end:
            self._find_symbol()
        elif token in CLOSERS and (token != "<" or self._opens_angle()):
            self.brackets.append((CLOSERS[token], start))
        elif token in (")", "]", "}", ">"):
            self._close(token)
        self._add(token)
        cursor.seek(end)

    def _opens_angle(self) -> bool:
        """As opposed to the comparisons `a < b` and `a <= b`."""
        cursor = self.cursor
        following = self.text[cursor.offset + 1 : cursor.offset + 2]
        return following != "=" and (not following.isspace() or cursor.offset == cursor.last_end)

    def _close(self, closer: str) -> None:
        """Only braces must pair up: `>` may be a comparison, and `)` may end a label such as `0)`."""
        while closer != ">" and self.brackets and self.brackets[-1][0] == ">":
            self.brackets.pop()
        if self.brackets and self.brackets[-1][0] == closer:
            self.brackets.pop()
        elif closer == "}":
            raise self._unclosed() if self.brackets else self.cursor.error("unbalanced '}'")
        elif closer != ">" and self.brackets and self.brackets[-1][0] != "}":
            self.brackets.pop()  # A half-open interval, as in `[0, 4)`.

    def _unclosed(self) -> MLIRError:
        closer, opened = self.brackets[-1]
        return self.cursor.error(f"expected '{closer}' to match this", opened)

    def _term(self, name: str) -> Term | None:
        """Reads an alias, or a dialect's type or attribute if it mentions no value."""
        cursor = self.cursor
        start, end = cursor.offset, cursor.offset + len(name)
        term: Term | None
        if self.text.startswith("<", end):
            if len(self.brackets) > 32:
                return None
            term, end = cursor.file.dialect_term(start)
            if self.text.find("%", start, end) >= 0:
                return None
        elif name in cursor.file.aliases or "." in name or name[0] == "!":
            term = cursor.file.aliases.get(name)
        else:
            term = cursor.file.location(name, None)
        if term is not None:
            cursor.seek(end)
        return term

    def _find_symbol(self) -> None:
        cursor = self.cursor
        start, path = cursor.last_end, []
        while cursor.at('@"') or (cursor.at("@") and lexical.NAME.match(self.text, cursor.offset + 1)):
            path.append(cursor.symbol_name())
            if not cursor.accept("::"):
                break
        self.symbol, self.symbol_end = self.symbol or tuple(path), cursor.last_end
        self.looks_like_function |= bool(_PARAMETERS.match(self.text, cursor.last_end))
        cursor.seek(start)

    def _opens_region(self) -> bool:
        """As opposed to a dictionary, or to operands in braces."""
        text, brace = self.text, self.cursor.offset
        if self.previous == "attributes":
            return False
        inside = match_end(TRIVIA, text, brace + 1)
        lone = _LONE_NAME.match(text, inside)
        if lone is None:
            op_starts = SURE_START, RESULTS, _TERMINATOR_NAME, _UNPREFIXED_OP
            starts_op = any(start.match(text, inside) for start in op_starts)
            return starts_op or self._is_short_op_name(inside, self.inner_context)
        # `{}` or `{a.b}` holds no use either way. What matters is whether the header declares arguments.
        name = lone[1] or ""
        if _TERMINATOR_NAME.match(name):
            return True
        may_be_op = not name or "." in name or _TERMINATOR_NAME.match(text, inside)
        if self.brackets or self.previous == "=" or not may_be_op:
            return False
        may_declare = self.looks_like_function or self.binds_names or (not name and bool(self.values))
        return may_declare or text.find("\n", brace, lone.end()) >= 0

    def _region(self) -> Opening:
        self.cursor.expect("{")
        self.parts.append(Hole("region", self.region_count))
        self.region_count += 1
        opening = Opening(self.inner_context, is_isolated=Trait.ISOLATED in self.definition.traits)
        opening.is_opaque = True
        opening.candidates, self.values = self.values, []
        return opening
