"""Protocols know how actions are written for a model and read from it."""

from thinkact.protocols.auto import AutoProtocol
from thinkact.protocols.base import Protocol
from thinkact.protocols.code import CodeProtocol
from thinkact.protocols.native import NativeProtocol
from thinkact.protocols.text import TextProtocol

PROTOCOLS: dict[str, type[Protocol]] = {
    protocol.name: protocol
    for protocol in (AutoProtocol, CodeProtocol, NativeProtocol, TextProtocol)
}

__all__ = [
    "PROTOCOLS",
    "AutoProtocol",
    "CodeProtocol",
    "NativeProtocol",
    "Protocol",
    "TextProtocol",
]
