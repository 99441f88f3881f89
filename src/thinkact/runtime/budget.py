"""Keeps a whole tree of branches within one set of limits."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from thinkact.core.errors import UsageError
from thinkact.core.events import ModelReplied, Row, RunResumed
from thinkact.core.limits import Limits
from thinkact.core.usage import listing
from thinkact.models.base import Model
from thinkact.runtime.signals import LimitHit

_DEFAULTS = Limits()


class Budget:
    """Takes the last step as the forecast for the next, and keeps one in hand for a best effort."""

    def __init__(self, limits: Limits, rows: Sequence[Row], outer: "Budget | None" = None) -> None:
        """`rows` have what is spent already. What is spent from now on, `outer` pays for too."""
        self.limits = limits
        self._outer: Budget | None = None
        self._steps_left = limits.steps or math.inf
        self._tokens_left = limits.tokens or math.inf
        self._cost_left = limits.cost or math.inf
        self._deadline = time.monotonic() + (limits.seconds or math.inf) - seconds_running(rows)
        self._step_tokens = self._step_cost = self._step_seconds = 0.0
        for row in rows:
            if isinstance(row, ModelReplied):
                self._steps_left -= 1
                self.charge(row)
        if outer:
            self._outer, self._deadline = outer, min(self._deadline, outer._deadline)

    def within(self, limits: Limits, rows: Sequence[Row]) -> "Budget":
        """A tighter budget for the branch with these rows. Default limits add nothing."""
        if limits == _DEFAULTS:
            return self
        if limits.tool_seconds == Limits.tool_seconds:
            limits = replace(limits, tool_seconds=self.limits.tool_seconds)
        return Budget(limits, rows, self)

    @property
    def limits_cost(self) -> bool:
        return bool(self.limits.cost or (self._outer and self._outer.limits_cost))

    @property
    def seconds_left(self) -> float | None:
        return self._deadline - time.monotonic() if self._deadline < math.inf else None

    def reserve_step(self, *, closing: bool) -> None:
        steps = 1 if closing else 2
        if self._tokens_left <= 0 or self._tokens_left < steps * self._step_tokens:
            raise LimitHit("tokens")
        if self._cost_left <= 0 or self._cost_left < steps * self._step_cost:
            raise LimitHit("cost")
        if self._deadline - time.monotonic() <= steps * self._step_seconds:
            raise LimitHit("seconds")
        if self._steps_left <= 0 and not closing:
            raise LimitHit("steps")
        if self._outer:
            self._outer.reserve_step(closing=closing)
        self._steps_left -= 1

    def tool_seconds(self, own_limit: float | None) -> float | None:
        limit = own_limit or self.limits.tool_seconds
        if (left := self.seconds_left) is None:
            return limit
        if left <= 0:
            raise LimitHit("seconds")
        return min(limit or math.inf, max(left - 1.5 * self._step_seconds, left / 2))

    def charge(self, row: ModelReplied) -> None:
        self._step_tokens = row.charge.tokens.input + row.charge.tokens.output
        self._tokens_left -= self._step_tokens
        self._step_seconds = row.seconds
        if self.limits.cost:
            self._step_cost = row.charge.cost(row.at) or 0
            self._cost_left -= self._step_cost
        if self._outer:
            self._outer.charge(row)


def require_price(model: Model) -> None:
    if not model.price and not listing(model.provider, model.name):
        raise UsageError(
            f"A cost limit cannot be kept, since the price of {model} is unknown. "
            "Give the model price=Price(input=..., output=...), or limit tokens instead."
        )


def seconds_running(rows: Sequence[Row]) -> float:
    return sum(b.at - a.at for a, b in pairwise(rows) if not isinstance(b, RunResumed))
