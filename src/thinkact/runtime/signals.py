"""The two ways in which the runtime unwinds a strategy.

Neither is an `Exception`, so no error handler in a strategy or a tool swallows one.
"""

from typing import Any

from thinkact.core.events import Limit


class Paused(BaseException):
    """A call waits for a person."""


class LimitHit(BaseException):
    """The budget is spent, or the model gets nowhere.

    Unless a `best_effort` is given, even `None`, the model is asked for one.
    """

    def __init__(self, limit: Limit, best_effort: Any = ...) -> None:
        super().__init__(limit)
        self.limit = limit
        self.best_effort = best_effort
