"""Reads what models really write. It forgives spelling, and never guesses at what is missing."""

from thinkact.protocols.reader.calls import read_call
from thinkact.protocols.reader.dialects import leaked_calls
from thinkact.protocols.reader.steps import read_step
from thinkact.protocols.reader.values import read_json

__all__ = ["leaked_calls", "read_call", "read_json", "read_step"]
