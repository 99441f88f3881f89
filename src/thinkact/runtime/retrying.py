"""Asks a chain of models until one replies, waiting out the faults that may pass."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from thinkact.core.errors import ModelError, Overflow, SetupError, Transient
from thinkact.models.base import Model

T = TypeVar("T")
RETRIES = 6
FIRST_WAIT = 0.25
LONGEST_WAIT = 300
"""A server that asks for more patience than this is taken to be out of service."""


async def with_retries(
    ask: Callable[[Model], Awaitable[T]],
    models: Sequence[Model],
    failed: dict[Model, str],
    announce: Callable[[str, float], None],
) -> T:
    """Each round tries, in order, every model that has not `failed` for good.

    `announce` hears the reason for each retry, and the wait before it.
    """
    for retry in range(RETRIES + 1):
        passing: list[Transient] = []
        for position, model in enumerate(models):
            if model in failed:
                continue
            try:
                return await ask(model)
            except Transient as error:
                passing.append(error)
                reason = str(error)
            except (ModelError, SetupError) as error:
                if len(models) == 1 or (isinstance(error, Overflow) and model is models[-1]):
                    raise
                reason = str(error)
                if not isinstance(error, Overflow):
                    failed[model] = reason
            if any(other not in failed for other in models[position + 1 :]):
                announce(f"{reason} Trying the next model.", 0)
        if not passing:
            raise ModelError(" ".join(f"{m}: {failed[m]}" for m in models if m in failed))
        asked = min(error.retry_after or 0 for error in passing)
        if asked > LONGEST_WAIT:
            raise ModelError(f"{passing[0]} It asks for a wait of {asked:.0f} s. Resume later.")
        if retry < RETRIES:
            wait = asked * random.uniform(1, 1.1) or FIRST_WAIT * 2**retry * random.uniform(0.5, 1)
            announce(str(passing[-1]), wait)
            await asyncio.sleep(wait)
    raise ModelError(f"{passing[-1]} It failed {RETRIES + 1} times. Resume the run later.")
