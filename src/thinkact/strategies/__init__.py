"""A strategy is a plain `async def (run, task)` that returns the answer."""

from thinkact.core.errors import UsageError
from thinkact.runtime.run import Strategy
from thinkact.strategies.react import react

STRATEGIES: dict[str, Strategy] = {"react": react}
DEFAULT_STEPS = 20


def resolve_strategy(strategy: str | Strategy) -> Strategy:
    if callable(strategy):
        return strategy
    if strategy not in STRATEGIES:
        raise UsageError(f"There is no strategy {strategy!r}. Use one of: {', '.join(STRATEGIES)}.")
    return STRATEGIES[strategy]


def default_steps(strategy: Strategy) -> int:
    """A strategy that needs more model calls than ReAct says so in its `steps` attribute."""
    return getattr(strategy, "steps", DEFAULT_STEPS)
