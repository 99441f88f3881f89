"""Packages and modules that only some features need."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

from thinkact.core.errors import SetupError


def require(module: str, extra: str) -> Any:
    """The module, or an error that says how to install the extra that brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise SetupError(
            f"This needs thinkact's {extra!r} extra ({error}). Install it with "
            f'pip install "PATH_TO_CLONE[{extra}]" or pip install "thinkact[{extra}] @ git+URL".'
        ) from error


def on_first_use(package: str, modules: Mapping[str, str]) -> Callable[[str], Any]:
    """A package's `__getattr__`, which finds each name in the submodule given for it."""

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return find
