"""The `shell` tool."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Mapping

from thinkact.core.tool import Tool
from thinkact.tools.folder import existing_folder

DESCRIPTION = "Run a shell command and get its output. Each call starts afresh, with no input."
KEPT_BYTES = 50_000
"""Of the output's start, and again of its end."""
_DRAIN_SECONDS = 0.5
_INHERITED = (
    *("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR"),
    *("COMSPEC", "PATHEXT", "SYSTEMROOT", "TEMP", "TMP", "USERPROFILE"),  # Windows
)


def shell(
    root: str | os.PathLike[str],
    *,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> Tool:
    """The tool `shell(command)`, which starts in `root`. It is no sandbox, so it needs approval.

    `env` adds variables. `timeout` is in seconds, in place of `Limits.tool_seconds`.
    """
    folder = existing_folder(root)

    async def run(command: str) -> str:
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        transport, process = await asyncio.get_running_loop().subprocess_shell(
            _Process,
            command,
            cwd=folder,
            env={**inherited, **(env or {})},
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            await process.exited.wait()
        finally:
            with contextlib.closing(transport), contextlib.suppress(TimeoutError):
                _end_group(transport.get_pid())
                # A process that left the group may hold the pipe open for ever.
                await asyncio.wait_for(process.drained.wait(), _DRAIN_SECONDS)
        return f"Exit status {transport.get_returncode()}.\n{process.output}".rstrip()

    return Tool(run, "shell", description=DESCRIPTION, approve=True, timeout=timeout)


class _Process(asyncio.SubprocessProtocol):
    """`asyncio.subprocess` would wait for the pipe, and so for every job in the background."""

    def __init__(self) -> None:
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()
        self._kept = bytearray()
        self._size = 0

    @property
    def output(self) -> str:
        left_out = self._size - len(self._kept)
        gap = f"\n[{left_out:,} bytes left out]\n".encode() if left_out else b""
        return (self._kept[:KEPT_BYTES] + gap + self._kept[KEPT_BYTES:]).decode(errors="replace")

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._size += len(data)
        self._kept += data
        del self._kept[KEPT_BYTES:-KEPT_BYTES]

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


def _end_group(leader: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], capture_output=True)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):  # it is empty already
            os.killpg(leader, signal.SIGKILL)
