"""What every request passes before it reaches a route."""

import hmac
import json
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from typing import Any

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from thinkact.server.replies import own_path, refusal

MAX_DEPTH = 64
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


@dataclass(repr=False)
class Guard:
    app: ASGIApp
    token: str
    origins: Collection[str]
    open_paths: Collection[str]
    max_body_bytes: int
    prepare: Callable[[], Awaitable[None]]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        if scope["type"] == "websocket":
            return await send({"type": "websocket.close"})

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        request = Request(scope, receive)
        try:
            self._check_origin(request.headers)
            if own_path(scope) not in self.open_paths or request.method not in ("GET", "HEAD"):
                self._check_token(request.headers)
            body = plain_json(await self._body(request)) if request.method == "POST" else b""
        except HTTPException as error:
            reply = refusal(scope, error.status_code, error.detail, error.headers)
            return await reply(scope, receive, send_with_headers)
        except ClientDisconnect:
            return None
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        MutableHeaders(scope=scope)["Content-Type"] = "application/json"  # `curl -d` says otherwise
        await self.prepare()
        return await self.app(scope, receive_again, send_with_headers)

    def _check_origin(self, headers: Headers) -> None:
        origin, host = headers.get("origin"), headers.get("host")
        allowed = None, f"http://{host}", f"https://{host}", *self.origins
        if origin not in allowed and "*" not in allowed:
            reason = f"Pages from {origin!r:.100} may not call this server. See --allow-origin."
            raise HTTPException(403, reason)

    def _check_token(self, headers: Headers) -> None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        matches = hmac.compare_digest(given.strip().encode("latin-1"), self.token.encode())
        if not (matches and scheme.lower() == "bearer"):
            reason = "The token is missing or wrong. Send it as `Authorization: Bearer TOKEN`."
            raise HTTPException(401, reason, {"WWW-Authenticate": "Bearer"})

    async def _body(self, request: Request) -> bytearray:
        too_large = f"The body is over the limit of {self.max_body_bytes} bytes. Send less."
        declared = request.headers.get("content-length", "")
        if declared.isdecimal() and float(declared) > self.max_body_bytes:
            raise HTTPException(413, too_large)
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > self.max_body_bytes:
                raise HTTPException(413, too_large)
        return body


def plain_json(body: str | bytearray) -> bytes:
    """The body with no lone surrogate, no NaN and no depth that later code could trip on."""
    too_deep = f"JSON in the request is nested more than {MAX_DEPTH} deep. Flatten it."
    try:
        value = json.loads(body or b"{}")
        level: list[Any] = [[value]]
        for _ in range(MAX_DEPTH + 1):
            groups = (item.values() if isinstance(item, dict) else item for item in level)
            level = [child for group in groups for child in group if type(child) in (dict, list)]
        if level:
            raise HTTPException(400, too_deep)
        return json.dumps(value, ensure_ascii=False, allow_nan=False).encode(errors="replace")
    except RecursionError:
        raise HTTPException(400, too_deep) from None
    except ValueError as error:
        raise HTTPException(400, f"The request holds invalid JSON: {error}.") from None
