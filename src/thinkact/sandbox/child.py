"""Starts and ends the sandbox's processes."""

import asyncio
import contextlib
import os
import signal
from collections.abc import Sequence
from pathlib import Path
from subprocess import PIPE
from typing import Self

KILL = getattr(signal, "SIGKILL", signal.SIGTERM)  # on Windows, any signal is final
MAX_LINE = 32 << 20
NEEDED_VARIABLES = ("SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


class Child:
    """A process that sees none of our environment, and no Ctrl-C meant for us."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.process = process

    @classmethod
    async def spawn(cls, command: Sequence[str], cwd: Path | None = None, **env: str) -> Self:
        env |= {name: os.environ[name] for name in NEEDED_VARIABLES if name in os.environ}
        process = await asyncio.create_subprocess_exec(
            *command,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            cwd=cwd,
            env=env,
            limit=MAX_LINE,
            start_new_session=True,
        )
        return cls(process)

    async def kill(self) -> str:
        """Returns the end of what it wrote to stderr."""
        if self.process.returncode is None:
            # process.kill() may reap a child that has just died, and asyncio then logs a warning
            with contextlib.suppress(OSError):
                getattr(os, "killpg", os.kill)(self.process.pid, KILL)  # Windows has no groups
        _, complaint = await self.process.communicate()
        return complaint.decode(errors="replace").strip()[-2000:]
