import contextlib
import os

import pytest

from support import postgres
from support.loopback import Response, serving

SERVICE_ADDRESSES = (
    "OPENAI_BASE_URL",
    "ANTHROPIC_BASE_URL",
    "OLLAMA_HOST",
    "THINKACT_HF_URL",
    "TAVILY_BASE_URL",
    "THINKACT_WIKIPEDIA_URL",
)


@pytest.fixture(scope="session")
def unexpected_requests():
    with serving(lambda _: Response({"error": "this test set up no stand-in"}, 404)) as server:
        yield server


@pytest.fixture(autouse=True)
def no_real_service(monkeypatch, unexpected_requests, tmp_path_factory):
    """No test sees the developer's keys or settings, or reaches a real service by default."""
    for name in list(os.environ):
        if name.startswith(("THINKACT_", "OPENAI_", "ANTHROPIC_", "TAVILY_", "OLLAMA_", "OTEL_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
    for name in SERVICE_ADDRESSES:
        monkeypatch.setenv(name, unexpected_requests.url)


@pytest.fixture
def serve():
    """`serve(handler)` starts a loopback server that lasts for the test."""
    with contextlib.ExitStack() as servers:
        yield lambda handler: servers.enter_context(serving(handler))


@pytest.fixture(scope="session")
def postgres_server():
    if not postgres.binaries():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(postgres.MISSING)
    with postgres.running() as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    """An empty database."""
    return postgres_server.new_database()


@pytest.fixture(params=["sqlite", "postgres"])
def store_place(request, tmp_path):
    """What to pass as `store=`, once for each kind of store that outlasts a process."""
    if request.param == "sqlite":
        return str(tmp_path / "runs.db")
    return request.getfixturevalue("postgres_url")
