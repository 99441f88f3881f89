"""A conversation kept across runs. Only a turn that ended in an answer is added to it."""

from collections.abc import Sequence

from msgspec import json

from thinkact.core.codec import dumps
from thinkact.core.errors import StoreError
from thinkact.core.events import RunStarted
from thinkact.core.messages import Message
from thinkact.stores import Store

_decode = json.Decoder(list[Message]).decode


def key(session: str) -> str:
    return f"session:{session}"


async def count_turns(store: Store, session: str | None) -> int:
    return len(await store.recall(key(session))) if session else 0


async def history_of(store: Store, run: RunStarted) -> list[Message]:
    """What the run began with, even if the session has gone on since."""
    if not (run.session and run.turns):
        return run.history
    turns = await store.recall(key(run.session))
    if len(turns) < run.turns:
        raise StoreError(f"Run {run.id!r} needs its session {run.session!r}, which was deleted.")
    return [*run.history, *(message for turn in turns[: run.turns] for message in _decode(turn))]


async def add_turn(store: Store, run: RunStarted, messages: Sequence[Message]) -> None:
    if run.session:
        await store.remember(key(run.session), f"{run.id}@{run.at}", dumps(messages))
