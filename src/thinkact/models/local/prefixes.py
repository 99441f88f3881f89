"""The engine's reading of a prompt's fixed start, kept on disk from one process to the next.

On a CPU, reading the instructions and the tools takes longer than all the rest of a short run.
"""

import contextlib
import hashlib
import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from pathlib import Path

from thinkact.core.codec import dumps
from thinkact.core.messages import Message
from thinkact.models.base import Reply, Request
from thinkact.models.local.engine import Engine
from thinkact.transport import connections

FILES_KEPT = 8  # each takes about 75 kB a token on the default model


async def load_prefix(
    engine: Engine, request: Request, send: Callable[[Request], Awaitable[Reply]]
) -> None:
    """Only ever a saving: the engine compares tokens, and reads whatever it does not have."""

    async def load(prefix: Sequence[Message], *shorter: Sequence[Message]) -> None:
        file = Path(engine.prefix_folder, _name(prefix, request))
        if await _slot(engine, "restore", file):
            os.utime(file)
            return
        if shorter:
            await load(*shorter)
        read = await send(replace(request, messages=prefix, max_tokens=1, grammar=None, memo={}))
        draft = file.with_suffix(f".{os.getpid()}")
        # If another run got in between, the engine now holds that run's text.
        if read.tokens and await _slot(engine, "save", draft) == read.tokens.input:
            draft.replace(file)
        draft.unlink(missing_ok=True)
        for old in sorted(file.parent.iterdir(), key=os.path.getmtime)[:-FILES_KEPT]:
            old.unlink()

    prefix = request.messages[: request.shared]
    if engine.prefix_folder and (name := _name(prefix, request)) not in engine.prefixes:
        engine.prefixes.add(name)
        with contextlib.suppress(OSError):
            # Up to their last question, the examples serve agents with other tools too.
            await load(*filter(None, [prefix, prefix[:-2]]))


def _name(prefix: Sequence[Message], request: Request) -> str:
    return hashlib.sha256(dumps([prefix, request.tools])).hexdigest()[:24]


async def _slot(engine: Engine, action: str, file: Path) -> int:
    """How many tokens were saved or restored."""
    import aiohttp

    with contextlib.suppress(aiohttp.ClientError):
        async with (
            connections() as pool,
            pool.session.post(
                f"{engine.address}/slots/0?action={action}",
                json={"filename": file.name},
                headers={"authorization": f"Bearer {engine.key}", "connection": "close"},
            ) as response,
        ):
            return int((await response.json()).get(f"n_{action}d", 0))
    return 0
