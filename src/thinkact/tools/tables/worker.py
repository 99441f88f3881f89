"""Runs each query in a process of its own.

No engine can stop a single function call midway, or counts all the memory that one takes.
"""

import asyncio
import contextlib
import os
import pickle
import sys
import threading
import time
from subprocess import DEVNULL, PIPE

from thinkact.core.errors import ToolError, UsageError
from thinkact.core.extras import require
from thinkact.tools.tables import showing
from thinkact.tools.tables.engine import Engine, Rejected

MAX_BYTES = 2**30
_REJECTED, _TOO_LARGE = 3, 4  # exit codes
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


async def ask(engine: Engine, query: str, seconds: float | None) -> str:
    command = sys.executable, "-I", "-c", _START, *sys.path
    child = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    assert child.stdin and child.stdout
    try:
        child.stdin.write(pickle.dumps((engine, query, seconds)))
        text = (await child.stdout.read()).decode()
        code = await child.wait()
    finally:
        child.stdin.close()  # which ends the child, as our own death would
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(child.wait(), 0.5)
        if child.returncode is None:
            child.kill()
            await child.wait()
    if code == _TOO_LARGE:
        raise ToolError("The query needs over 1 GB of memory. Filter or aggregate sooner.")
    if code:
        raise ToolError(text or f"The engine crashed (code {code}). Try a simpler query.")
    return text


def serve() -> None:
    engine, query, seconds = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_caller, args=[engine], daemon=True).start()
    threading.Thread(target=_watch_memory, daemon=True).start()
    try:
        text, code = _answer(engine, query, seconds), 0
    except Exception as error:
        text, code = str(error), _REJECTED
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.flush()
    os._exit(code)


def _answer(engine: Engine, query: str, seconds: float | None) -> str:
    try:
        with engine.select(query, seconds) as (names, rows):
            return showing.result(names, rows, engine.notes(query))
    except Rejected as error:
        raise UsageError(showing.failure(str(error), query, engine)) from error


def _end_with_caller(engine: Engine) -> None:
    os.read(sys.stdin.fileno(), 1)
    engine.cancel()
    os._exit(_REJECTED)


def _watch_memory() -> None:
    process = require("psutil", "sql").Process()
    while process.memory_info().rss < MAX_BYTES:
        time.sleep(0.01)
    os._exit(_TOO_LARGE)
