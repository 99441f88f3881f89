"""How much a run may spend."""

from dataclasses import dataclass, fields

from thinkact.core.errors import UsageError

LIMIT_NAMES = {
    "steps": "The step limit was reached",
    "tokens": "The token limit was reached",
    "cost": "The cost limit was reached",
    "seconds": "The time limit was reached",
    "loop": "The model kept repeating itself",
    "attempts": "No attempt was judged good enough",
}


@dataclass(frozen=True)
class Limits:
    """Counted over a run's whole tree of sub-agents and branches. `None` sets no limit."""

    steps: int | None = None
    """Model calls. Unset, the strategy's own default applies."""
    tool_seconds: float | None = 120
    """For each tool call. Sub-agents and a sandbox's one-time set-up are exempt."""
    tokens: int | None = None
    """Input and output together."""
    cost: float | None = None
    """US dollars."""
    seconds: float | None = None
    """Time spent running. Time spent paused does not count."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if value is not None and not (isinstance(value, int | float) and value > 0):
                raise UsageError(f"The limit on {field.name} must be above zero, not {value!r}.")
