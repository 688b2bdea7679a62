"""Ends the process by a signal, and leaves nothing behind."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

_REQUESTS_TO_END = "SIGTERM", "SIGHUP", "SIGQUIT", "SIGALRM", "SIGXCPU", "SIGUSR1", "SIGUSR2"
"""The last four are how timers, `ulimit -t` and batch systems end a job."""


def die_of(name: str) -> NoReturn:
    """Ends quietly and by the signal, which is how a shell or `make` knows to stop as well."""
    if os.name == "posix":
        number = signal.Signals[name]
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
    os._exit(1)


@contextmanager
def if_terminated(clean_up: Callable[[], None]) -> Iterator[None]:
    """These signals unwind no stack, as Ctrl-C does. One that is ignored, as under `nohup`, stays ignored."""

    def end(number: int, frame: object) -> NoReturn:
        clean_up()
        die_of(signal.Signals(number).name)

    fatal = [each for each in signal.Signals if each.name in _REQUESTS_TO_END]
    fatal = [each for each in fatal if signal.getsignal(each) == signal.SIG_DFL]
    try:
        for each in fatal:
            signal.signal(each, end)
        yield
    finally:
        for each in fatal:
            signal.signal(each, signal.SIG_DFL)
