"""The models. A class takes what a model string cannot: a base URL, a key, sampling options."""

from importlib import import_module
from typing import TYPE_CHECKING

from thinkact.core.usage import Price
from thinkact.models.base import Model, Reply, Request

if TYPE_CHECKING:
    from thinkact.models.local import Local
    from thinkact.models.openai_chat import OpenAIChat

__all__ = ["Local", "Model", "OpenAIChat", "Price", "Reply", "Request"]

_MODULES = {
    "Local": "local",
    "OpenAIChat": "openai_chat",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
