"""Notices a model that goes in circles."""

import re
from collections.abc import Sequence

from thinkact.core.codec import dumps
from thinkact.core.messages import Assistant, Observation

REPEATED = (
    "You made this same call before and got this same result. "
    "Do not repeat it: use the result, try something different, or give your answer."
)
REPEATS_ALLOWED = 2


class LoopGuard:
    """A round is a repeat if its calls and their results all came before, so polling is none."""

    def __init__(self) -> None:
        self._seen: set[object] = set()
        self._repeats_in_a_row = 0
        self.repeats = 0

    @property
    def stuck(self) -> bool:
        return self._repeats_in_a_row > REPEATS_ALLOWED

    @property
    def repeating(self) -> bool:
        return self._repeats_in_a_row > 0

    def is_repeat(
        self, reply: Assistant, observations: Sequence[Observation] = (), *, stale: bool = False
    ) -> bool:
        """`stale` if the calls are new, but are known to have brought nothing new."""
        exchanges: set[object] = {
            (result.tool, dumps(sorted(call.args.items())), _gist(result), result.images)
            for call, result in zip(reply.calls, observations, strict=True)
        } or {(reply.problem, reply.written)}
        repeat = stale or exchanges <= self._seen
        self._seen |= exchanges
        self._repeats_in_a_row = self._repeats_in_a_row + 1 if repeat else 0
        self.repeats += repeat
        return repeat


def _gist(result: Observation) -> str:
    """An error is the same one whatever its line number, request id or time."""
    return result.content if result.ok else re.sub(r"\d+", "", result.content)
