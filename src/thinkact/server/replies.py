"""The kinds of HTTP response: JSON, errors, and streams of events."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import Any

from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from thinkact.core.codec import Json, dumps

KEEP_ALIVE_SECONDS = 5
_ERROR_CODES = {401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded"}


class JsonReply(JSONResponse):
    def render(self, content: Any) -> bytes:
        return dumps(content)


def own_path(scope: Scope) -> str:
    """The path below where the app is mounted."""
    return str(scope["path"].removeprefix(scope.get("root_path", "")))


def openai_error(status: int, message: str, code: str | None, **more: Any) -> Json:
    kind = "invalid_request_error" if status < 500 else "server_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": code, **more}}


def refusal(
    scope: Scope, status: int, message: str, headers: Mapping[str, str] | None = None
) -> Response:
    if own_path(scope).startswith("/v1/"):
        return JsonReply(openai_error(status, message, _ERROR_CODES.get(status)), status, headers)
    return JsonReply({"detail": message}, status, headers)


def event(data: object, position: int | None = None) -> bytes:
    return (b"" if position is None else b"id: %d\n" % position) + b"data: %b\n\n" % dumps(data)


async def while_connected(receive: Receive, *works: Awaitable[object]) -> bool:
    """Runs these until one of them ends. Gives False if the client hung up first."""

    async def hang_up() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass

    listener, *tasks = map(asyncio.ensure_future, (hang_up(), *works))
    try:
        done, _ = await asyncio.wait([listener, *tasks], return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in listener, *tasks:
            task.cancel()
    try:
        for task in done:
            task.result()
    except OSError:  # how some servers report a write to a closed connection
        return False
    return done != {listener}


class EventStream(Response):
    media_type = "text/event-stream"
    background = None

    def __init__(
        self,
        chunks: AsyncIterator[bytes],
        headers: Mapping[str, str] = {},
        on_hang_up: Callable[[], Awaitable[None]] | None = None,
        status_code: int = 200,
    ) -> None:
        self.status_code, self._chunks, self._on_hang_up = status_code, chunks, on_hang_up
        self.init_headers({"X-Accel-Buffering": "no", **headers})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def write(body: bytes, more: bool = True) -> None:
            await send({"type": "http.response.body", "body": body, "more_body": more})

        async def pour() -> None:
            async for chunk in self._chunks:
                await write(chunk)

        async def keep_alive() -> None:
            while True:
                await asyncio.sleep(KEEP_ALIVE_SECONDS)
                await write(b": keep-alive\n\n")

        start = {"status": self.status_code, "headers": self.raw_headers}
        await send({"type": "http.response.start", **start})
        if await while_connected(receive, pour(), keep_alive()):
            await write(b"", more=False)
        elif self._on_hang_up:
            await self._on_hang_up()
