"""Packages that only some features need."""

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
