"""What the object model needs from the parts above it. Importing `ir_opt` fills these in."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from ir_opt.ir.locations import Aliases
    from ir_opt.ir.module import Module
    from ir_opt.ir.operation import Operation
    from ir_opt.ir.resources import Blob
    from ir_opt.ir.term import Term

load_dialect: Callable[[str], None]
parse_module: Callable[[str | bytes, str, Aliases], Module]
"""Takes text, its name for diagnostics, and the aliases that are in scope. It does not verify."""
parse_term: Callable[[str, str], Term]
"""Takes the name of a grammar rule, and text."""
parse_resources: Callable[[Sequence[str]], dict[tuple[str, ...], Blob]]
"""Takes the pieces of `{-# ... #-}` sections, and gives their entries by path."""
to_text: Callable[..., str]
"""Takes a module, an op or a block, and the keywords of `get_asm`."""
assign_names: Callable[[Operation], None]
