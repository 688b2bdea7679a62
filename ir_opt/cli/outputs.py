"""Writes files so that a failure never damages one. `-` is standard output."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO

from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.term import Text

Output = tuple[str, Sequence[Text] | bytes]
"""A path, and its contents."""

_STDOUT, STDERR = 1, 2
_PIECES_PER_WRITE = 512
_CHARACTERS_PER_WRITE = 1 << 16  # Larger copies would each get fresh pages from the system.


def write_pieces(file: BinaryIO, pieces: Sequence[Text]) -> None:
    """As UTF-8 whatever the locale, and with no copy of the whole text or of a whole weight."""
    for start in range(0, len(pieces), _PIECES_PER_WRITE):
        batch = pieces[start : start + _PIECES_PER_WRITE]
        for text in batch if max(map(len, batch)) > _CHARACTERS_PER_WRITE else ["".join(map(str, batch))]:
            for offset in range(0, len(text), _CHARACTERS_PER_WRITE):
                file.write(text[offset : offset + _CHARACTERS_PER_WRITE].encode(errors="surrogateescape"))


def check_output(flag: str, path: str, others: Iterable[str]) -> None:
    """Before any work: that `path` can be a file, and is none of the `others` that the run reads or writes."""
    if path == "-":
        return
    if any(_is_same_file(path, other) for other in others if other != "-"):
        raise MLIRError(f"option '{flag}' would overwrite '{path}', which this run also reads or writes")
    if os.path.isdir(path):
        raise MLIRError(f"cannot write '{path}': {os.strerror(errno.EISDIR)}")
    if not path or not os.path.isdir(os.path.dirname(path) or "."):
        raise MLIRError(f"cannot write '{path}': {os.strerror(errno.ENOENT)}")


def _is_same_file(a: str, b: str) -> bool:
    """A device or a pipe has no contents to lose."""
    with contextlib.suppress(OSError):
        return os.path.samefile(a, b) and os.path.isfile(a)
    return os.path.realpath(a) == os.path.realpath(b)


def is_standard_output(path: str) -> bool:
    """Also under another name, unless that is /dev/null or a terminal."""
    with contextlib.suppress(OSError):
        return path == "-" or (_stream_of(found := os.stat(path)) == _STDOUT and not stat.S_ISCHR(found.st_mode))
    return False


def is_stream(path: str) -> bool:
    """Written to directly, and not replaced: a standard stream, a device or a pipe."""
    with contextlib.suppress(OSError):
        return path == "-" or bool(_stream_of(found := os.stat(path))) or not stat.S_ISREG(found.st_mode)
    return False


def write_outputs(outputs: Sequence[Output]) -> None:
    """Each file is written as a draft beside it. Only when all are complete do they replace the old ones."""
    drafts: dict[str, str] = {}

    def discard() -> None:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                os.remove(draft)

    with contextlib.ExitStack() as stack:
        if any(path != "-" for path, _ in outputs):
            from ir_opt.cli.signals import if_terminated

            stack.enter_context(if_terminated(discard))
        stack.callback(discard)
        for path, contents in outputs:
            with blaming(path), _open_output(path, drafts) as file:
                if isinstance(contents, bytes):
                    file.write(contents)
                else:
                    write_pieces(file, contents)
        for path, draft in drafts.items():
            with blaming(path):
                os.replace(draft, os.path.realpath(path))


@contextlib.contextmanager
def blaming(path: str) -> Iterator[None]:
    """Around code that writes to `path`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise MLIRError(f"cannot write '{'<stdout>' if path == '-' else path}': {error.strerror}") from None


def _open_output(path: str, drafts: dict[str, str]) -> contextlib.AbstractContextManager[BinaryIO]:
    if path == "-":
        return open(_STDOUT, "wb", closefd=False)
    try:
        existing = os.stat(path)
    except FileNotFoundError:
        return _draft(path, None, drafts)
    if stream := _stream_of(existing):
        return open(stream, "wb", closefd=False)
    if not stat.S_ISREG(existing.st_mode):
        return open(path, "wb")
    if not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    return _draft(path, existing, drafts)


def _stream_of(file: os.stat_result) -> int | None:
    """/dev/stdout may lead to a regular file, which the shell holds open."""
    for stream in (_STDOUT, STDERR):
        with contextlib.suppress(OSError):
            if os.path.samestat(file, os.fstat(stream)):
                return stream
    return None


@contextlib.contextmanager
def _draft(path: str, existing: os.stat_result | None, drafts: dict[str, str]) -> Iterator[BinaryIO]:
    draft = drafts[path] = os.path.join(os.path.dirname(os.path.realpath(path)), f".ir-opt-{os.urandom(6).hex()}")
    with open(draft, "xb") as file:
        if existing:
            with contextlib.suppress(OSError, AttributeError):  # Not every user or system can give a file away.
                os.chown(draft, existing.st_uid, existing.st_gid)
            os.chmod(draft, stat.S_IMODE(existing.st_mode))
        yield file
