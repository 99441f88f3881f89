"""Puts the ASGI app together."""

import asyncio
import contextlib
import logging
import mimetypes
import os
import secrets
from collections.abc import AsyncIterator, Iterable
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.staticfiles import StaticFiles

from thinkact.agent import Agent
from thinkact.core.errors import (
    RunBusy,
    RunNotFound,
    StoreError,
    ThinkactError,
    UsageError,
)
from thinkact.server import api, chat
from thinkact.server.guard import Guard
from thinkact.server.local import LocalRuns
from thinkact.server.queued import QueuedRuns
from thinkact.server.replies import refusal
from thinkact.server.runs import Labels
from thinkact.web import STATIC

MAX_RUNS = 1000
MAX_BODY_BYTES = 8 * 2**20
_STATUSES = (RunNotFound, 404), (RunBusy, 409), (UsageError, 400), (ThinkactError, 503)


def create_app(
    *agents: Agent[Any],
    token: str | None = None,
    allow_origins: Iterable[str] = (),
    deps: Any = None,
    fleet: bool = False,
    max_runs: int = MAX_RUNS,
    max_body_bytes: int = MAX_BODY_BYTES,
    labels: Labels | None = None,
) -> FastAPI:
    """With no `token` and no THINKACT_TOKEN, one is made. It is in `app.state.token`."""
    if fleet and deps is not None:
        raise UsageError("`deps` cannot reach a worker. Give the workers a factory with --deps.")
    if min(max_runs, max_body_bytes) < 1:
        raise UsageError("Give `max_runs` and `max_body_bytes` of 1 or more.")
    token = (token or "").strip() or token_from_environment() or secrets.token_urlsafe(24)
    listed = [allow_origins] if isinstance(allow_origins, str) else allow_origins
    origins = [origin.rstrip("/").lower() for origin in listed]
    labels = labels or {}
    runs = (
        QueuedRuns(agents, labels, max_runs) if fleet else LocalRuns(agents, labels, max_runs, deps)
    )
    recovering, recovered = asyncio.Lock(), False

    async def recover_once() -> None:
        """Each request calls this too, since a mounted app is not told of the start."""
        nonlocal recovered
        async with recovering:
            if not recovered:
                try:
                    await runs.recover()
                    recovered = True
                except StoreError as error:
                    logging.getLogger("thinkact.server").error("No run was resumed: %s", error)

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        nonlocal recovered
        runs.closing = recovered = False
        await recover_once()
        yield
        await runs.close()

    # FastAPI's own pages for reading the schema load their scripts from a CDN.
    app = FastAPI(
        title="thinkact",
        version=version("thinkact"),
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
    )
    app.state.token, app.state.runs = token, runs
    for routes in chat.router(runs), api.router(runs):
        # This only describes the token in the schema. The guard checks it.
        app.include_router(routes, dependencies=[Depends(HTTPBearer(auto_error=False))])
    # The Windows registry may call these plain text, which a browser refuses to run or apply.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.router.default = StaticFiles(directory=STATIC, html=True)
    for kind in ThinkactError, HTTPException, RequestValidationError:
        app.add_exception_handler(kind, _explain)
    files = (f"/{file.relative_to(STATIC).as_posix()}" for file in STATIC.rglob("*"))
    open_paths = {"/", "/openapi.json", *files}
    app.add_middleware(Guard, token, origins, open_paths, max_body_bytes, recover_once)
    if origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["X-Thinkact-Run-Id", "X-Should-Retry", "Retry-After"],
        )
    return app


def token_from_environment() -> str:
    return os.environ.get("THINKACT_TOKEN", "").strip()


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(request.scope, error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        faults = (
            f"{'.'.join(map(str, e['loc'])):.200}: {e['msg']:.200}" for e in error.errors()[:5]
        )
        return refusal(request.scope, 422, "; ".join(faults))
    status = next(status for kind, status in _STATUSES if isinstance(error, kind))
    return refusal(request.scope, status, str(error))
