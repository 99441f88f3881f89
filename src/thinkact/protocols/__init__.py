"""Protocols know how actions are written for a model and read from it."""

from typing import TYPE_CHECKING

from thinkact.core.errors import UsageError
from thinkact.core.extras import on_first_use
from thinkact.protocols.base import Protocol

if TYPE_CHECKING:
    from thinkact.protocols.auto import AutoProtocol
    from thinkact.protocols.code import CodeProtocol
    from thinkact.protocols.native import NativeProtocol
    from thinkact.protocols.text import TextProtocol

__all__ = ["AutoProtocol", "CodeProtocol", "NativeProtocol", "Protocol", "TextProtocol"]

_CLASSES = {name: f"{name.title()}Protocol" for name in ("auto", "code", "native", "text")}

__getattr__ = on_first_use(__name__, {kind: name for name, kind in _CLASSES.items()})


def resolve_protocol(given: str | Protocol) -> Protocol:
    if isinstance(given, Protocol):
        return given
    if given not in _CLASSES:
        raise UsageError(f"There is no protocol {given!r}. Use one of: {', '.join(_CLASSES)}.")
    protocol: Protocol = __getattr__(_CLASSES[given])()
    return protocol
