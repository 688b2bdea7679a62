"""How far aliases may expand, how deep input may nest, and room on Python's stack for that depth."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

MAX_DEPTH = 256

_FRAMES_NEEDED = 30 * MAX_DEPTH

TOO_DEEP = f"regions nest at most {MAX_DEPTH} deep"
TOO_LONG = "more than 64 times the size of the file"


def expansion_limit(file_size: int, chunk_count: int) -> int:
    """How many characters all the uses of aliases may stand for, where they are written out."""
    return 64 * file_size + 2**25 // chunk_count


@contextmanager
def room_to_recurse() -> Iterator[None]:
    """For code that recurses over nested regions, types or attributes."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _FRAMES_NEEDED))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
