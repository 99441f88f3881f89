"""Runs the app under uvicorn."""

import asyncio
import contextlib
import socket
import sys

import uvicorn
from fastapi import FastAPI

from thinkact.core.errors import SetupError

BACKLOG = 2048
OPEN_FILES = 10_240


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """A listening socket, and the address that a browser reaches it at."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except (OSError, TypeError) as error:
        reason = f"Cannot listen on {host!r}, port {port} ({error}). Give another --host or --port."
        raise SetupError(reason) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    bound, port, *_ = listener.getsockname()
    bound = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(bound, bound)
    return listener, f"http://[{bound}]:{port}" if ":" in bound else f"http://{bound}:{port}"


def _allow_many_connections() -> None:
    """A run may hold two sockets, and many systems start a process with room for 256 or 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < OPEN_FILES:
            with contextlib.suppress(ValueError, OSError):
                wanted = hard if 0 <= hard < OPEN_FILES else OPEN_FILES
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


class Host(uvicorn.Server):
    def __init__(self, app: FastAPI) -> None:
        # No access log: a careless client may put the token in an address.
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            ws="none",
            timeout_keep_alive=75,  # longer than clients keep a connection, so they close it
            timeout_graceful_shutdown=2,
        )
        super().__init__(config)
        self._runs = app.state.runs

    def run_on(self, listener: socket.socket) -> None:
        _allow_many_connections()
        with listener:
            asyncio.run(self.serve([listener]))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._runs.close()  # first, so that the streams that uvicorn waits for come to an end
        await super().shutdown(sockets)
