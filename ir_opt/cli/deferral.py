"""Imports a few modules of a package without paying for all that its `__init__` imports."""

from __future__ import annotations

import sys
from importlib.util import find_spec, module_from_spec
from typing import Any


def defer_package(name: str) -> None:
    """The package's `__init__` runs only once one of its names is asked for, as a plug-in may."""
    if name in sys.modules or not (spec := find_spec(name)) or not (loader := spec.loader):
        return
    package = sys.modules[name] = module_from_spec(spec)

    def initialize(attribute: str) -> Any:
        del package.__getattr__
        loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = initialize
