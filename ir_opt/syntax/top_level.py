"""Reads what stands between the ops at the top of a file: alias definitions, and `{-# ... #-}`."""

from __future__ import annotations

from ir_opt.ir.locations import FileLocation, LocationAttr
from ir_opt.syntax import lexical, locations
from ir_opt.syntax.cursor import Cursor
from ir_opt.syntax.lexical import pattern

FIRST_CHARACTERS = "#!{"

_SECTION_MARK = pattern(r'"|//[^\n]*|#-\}')
_USUAL_ALIAS_LENGTH = 50


def read_definitions(cursor: Cursor) -> None:
    """One or more. The cursor is at one of the `FIRST_CHARACTERS`."""
    if cursor.at("{-#"):
        _resource_section(cursor)
    elif not _usual_locations(cursor):
        _alias(cursor)


def _usual_locations(cursor: Cursor) -> bool:
    """Reads a run of location aliases, of which debug info has one for nearly every op. False if there is none."""
    text, offset, file = cursor.text, cursor.offset, cursor.file
    if text.find(" = loc(", offset, offset + _USUAL_ALIAS_LENGTH) < 0:  # Spares compiling the pattern.
        return False
    while (match := locations.DEFINITION.match(text, offset)) and match[1] not in file.aliases:
        name, position, other = match.groups()
        if position:
            file.aliases[name] = LocationAttr(FileLocation(position), name)
        else:
            earlier_forward = len(file.forward_locations)
            location = locations.usual_location(other, match.start(3), file.location)
            if location is None:
                break
            file.define(name, LocationAttr(location, name), offset, earlier_forward)
        offset = match.end()
    if offset == cursor.offset:
        return False
    cursor.seek(offset)
    return True


def _alias(cursor: Cursor) -> None:
    start, file = cursor.offset, cursor.file
    head = lexical.ALIAS_DEFINITION.match(cursor.text, start)
    if not head:
        raise cursor.error("expected an operation, or '=' in an alias definition")
    name = head[1]
    kind = "type" if name[0] == "!" else "attribute"
    if name in file.aliases:
        raise cursor.error(f"redefinition of {kind} alias id '{name[1:]}'")
    if "." in name:
        raise cursor.error(f"{kind} names with a '.' are reserved for dialect-defined names")
    cursor.seek(head.end())
    earlier_forward = len(file.forward_locations)
    file.define(name, cursor.parse(kind).named(name), start, earlier_forward)


def _resource_section(cursor: Cursor) -> None:
    """Keeps its text, less the comments."""
    text, pieces = cursor.text, cursor.file.resource_text
    start = position = cursor.offset
    while mark := _SECTION_MARK.search(text, position):
        position = mark.end()
        if mark[0] == '"':
            position = lexical.string_end(cursor.source, mark.start())
        elif mark[0] == "#-}":
            pieces += (text[start:position], "\n")
            cursor.seek(position)
            return
        else:
            pieces.append(text[start : mark.start()].rstrip())
            start = position
    raise cursor.error("expected '#-}' to end this section")
