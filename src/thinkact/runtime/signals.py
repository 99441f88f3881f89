"""The two ways in which the runtime unwinds a strategy.

Neither is an `Exception`, so no error handler in a strategy or a tool swallows one.
"""

from thinkact.core.events import Limit


class Paused(BaseException):
    """A call waits for a person."""


class LimitHit(BaseException):
    """The budget is spent, or the model is going in circles."""

    def __init__(self, limit: Limit) -> None:
        super().__init__(limit)
        self.limit = limit
