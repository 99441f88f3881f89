"""A conversation kept across runs. Only a turn that ended in an answer is added to it."""

from collections.abc import Sequence

from msgspec import DecodeError, json, structs

from thinkact.core.codec import dumps
from thinkact.core.errors import StoreError
from thinkact.core.events import Row, RunStarted
from thinkact.core.messages import Message
from thinkact.stores import Store
from thinkact.stores.format import damaged

_decode = json.Decoder(list[Message]).decode


def key(session: str) -> str:
    return f"session:{session}"


def lessons_key(session: str) -> str:
    return f"lessons:{session}"


async def count_turns(store: Store, session: str | None) -> int:
    return len(await store.recall(key(session))) if session else 0


async def with_history(store: Store, rows: list[Row]) -> list[Row]:
    """The journal with the session's turns that it began with put in, so that it stands alone."""
    run = rows[0]
    assert isinstance(run, RunStarted)
    if not (run.session and run.turns):
        return rows
    turns = (await store.recall(key(run.session)))[: run.turns]
    if len(turns) < run.turns:
        raise StoreError(f"Run {run.id!r} needs its session {run.session!r}, which was deleted.")
    try:
        history = [*run.history, *(message for turn in turns for message in _decode(turn))]
    except DecodeError as error:
        raise damaged(f"The session {run.session!r}", error) from None
    return [structs.replace(run, history=history, turns=0), *rows[1:]]


async def add_turn(store: Store, run: RunStarted, messages: Sequence[Message]) -> None:
    if run.session:
        await store.remember(key(run.session), f"{run.id}@{run.at}", dumps(messages))


async def forget(store: Store, session: str) -> int:
    """Its runs go too, since each holds a turn and needs those before it. Counts them."""
    runs = await store.runs_of(session)
    for run_id in runs:
        await store.delete(run_id)
    await store.forget(key(session))
    await store.forget(lessons_key(session))
    return len(runs)
