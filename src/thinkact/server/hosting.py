"""Runs the app under uvicorn."""

import asyncio
import socket

import uvicorn
from fastapi import FastAPI

from thinkact.core.errors import SetupError

BACKLOG = 2048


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
        # psycopg cannot use the loop that is the default on Windows.
        with listener, asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as loop:
            loop.run(self.serve([listener]))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._runs.close()  # first, so that the streams that uvicorn waits for come to an end
        await super().shutdown(sockets)
