"""Agents over HTTP: OpenAI's chat format, an API for runs, and the web page."""

from thinkact.core.extras import require

require("fastapi", "server")
require("uvicorn", "server")

from thinkact.server.app import create_app  # noqa: E402

__all__ = ["create_app"]
