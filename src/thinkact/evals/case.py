"""A question, and what counts as the right answer to it."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

Scorer = Callable[..., Any]
"""`(answer, expected)`, and `case`, `result` or `agent` if it has parameters of those names.

It may be async. It returns a bool, a number from 0 to 1, or several by name; the first decides.
"""


@dataclass(frozen=True)
class Case:
    id: str
    question: str
    expected: Any
    _: KW_ONLY
    tools: Sequence[Any] | None = field(default=None, repr=False)
    """In place of the agent's."""
    scorer: Scorer | str | None = field(default=None, repr=False)
    """Used unless the evaluation names one."""
    place: str = field(default="", repr=False, compare=False)
    """Where it was read, for an error message."""
