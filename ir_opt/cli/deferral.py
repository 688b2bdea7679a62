"""Spares a run the modules that its libraries import and it does not use."""

from __future__ import annotations

import sys
from importlib.util import find_spec, module_from_spec
from typing import Any

_SELDOM_USED = (
    "lark",  # Its `__init__` imports every parser and the grammar loader. Its submodules can be had without.
    "traceback",  # For `logging`, which Lark imports.
    "inspect",  # For `dataclasses` and click.
    "tokenize",  # For `linecache`.
)


def defer_imports() -> None:
    """Only the command line may, since it owns the process."""
    for name in _SELDOM_USED:
        _defer(name)


def _defer(name: str) -> None:
    """The module's code runs only once one of its names is asked for, as a plug-in may."""
    if name in sys.modules or not (spec := find_spec(name)) or not (loader := spec.loader):
        return
    module = sys.modules[name] = module_from_spec(spec)

    def initialize(attribute: str) -> Any:
        del vars(module)["__getattr__"]
        loader.exec_module(module)
        return getattr(module, attribute)

    vars(module)["__getattr__"] = initialize
