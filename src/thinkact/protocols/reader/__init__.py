"""Reads what models really write. It forgives spelling, and never guesses at what is missing."""

from typing import TYPE_CHECKING

from thinkact.core.extras import on_first_use

if TYPE_CHECKING:
    from thinkact.protocols.reader.calls import read_call
    from thinkact.protocols.reader.leaks import leaked_calls
    from thinkact.protocols.reader.steps import read_step
    from thinkact.protocols.reader.values import read_json

__all__ = ["leaked_calls", "read_call", "read_json", "read_step"]

__getattr__ = on_first_use(
    __name__,
    {"leaked_calls": "leaks", "read_call": "calls", "read_json": "values", "read_step": "steps"},
)
