"""The `python` tool."""

import contextlib
import re
import textwrap
from typing import Any

import msgspec

from thinkact.core.context import Context
from thinkact.core.messages import Observation
from thinkact.core.tool import Tool
from thinkact.sandbox.base import Sandbox
from thinkact.sandbox.session import Session
from thinkact.sandbox.wasm import WebAssembly
from thinkact.sandbox.worker import Cell

DESCRIPTION = "Run Python code and get what it prints. Variables are kept between calls."
KEY = "python"
MIN_PATIENCE = 5.0
SILENCE = "The code ran and printed nothing. Use print(...)."
OPENING_FENCE = re.compile(r"\s*+(`{3,}+|~{3,}+)(?:[\w+ \t-]*+\r?\n|(?:python3?|py) +)?")


def python(sandbox: Sandbox | None = None, *, timeout: float | None = None) -> Tool:
    """CPython in a sandbox: by default WebAssembly, with no host files, network or environment.

    Variables last through a run. `timeout` is in seconds, in place of `Limits.tool_seconds`.
    """
    sandbox = sandbox or WebAssembly()

    async def run(code: str, ctx: Context[Any]) -> Observation:
        def open_session() -> contextlib.AbstractAsyncContextManager[Session]:
            cells = msgspec.convert(ctx.host.notes(KEY), list[Cell])
            return contextlib.aclosing(Session(sandbox.command, cells))

        session = await ctx.host.resource(KEY, open_session)
        cell = Cell(_unwrap(code))
        patience = ctx.seconds and max(ctx.seconds / 2, MIN_PATIENCE)
        outcome = await session.run(cell, patience=patience)
        ctx.host.note(KEY, msgspec.to_builtins(cell))
        output = outcome.output.removesuffix("\n")
        if outcome.error:
            failure = f"{output}\n{outcome.error}".strip("\n")
            return Observation(f"Error: {failure}", outcome="error", images=outcome.images)
        silence = "The code made an image." if outcome.images else SILENCE
        return Observation(output if output.strip() else silence, images=outcome.images)

    description = f"{DESCRIPTION} {sandbox.description}"
    return Tool(
        run,
        "python",
        description=description,
        idempotent=True,
        timeout=timeout,
        prepare=sandbox.prepare,
    )


def _unwrap(code: str) -> str:
    """Takes off a Markdown fence, and an indent that all lines share."""
    if fence := OPENING_FENCE.match(code):
        code = code[fence.end() :].rstrip().removesuffix(fence[1])
    # dedent also empties blank lines, even within a string, so it is used only where needed
    return textwrap.dedent(code) if code.lstrip("\r\n").startswith((" ", "\t")) else code
