"""Lets a package of plug-ins grow by one file, with no list to keep in step."""

from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType


def modules_of(package: str) -> list[ModuleType]:
    """Imports every module of a package, in order of name."""
    paths = import_module(package).__path__
    return [import_module(f"{package}.{module.name}") for module in iter_modules(paths)]
