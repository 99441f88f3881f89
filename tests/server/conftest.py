import contextlib
import runpy

import pytest

from support.served import AGENTS, TOKEN, hosted
from thinkact.server import create_app


@pytest.fixture
def agent_file(tmp_path):
    (tmp_path / "agents.py").write_text(AGENTS)
    return tmp_path / "agents.py"


@pytest.fixture
def agent(agent_file, tmp_path):
    return runpy.run_path(str(agent_file))["agent"].replace(store=tmp_path / "runs.db")


@pytest.fixture
def host():
    with contextlib.ExitStack() as servers:
        yield lambda *agents, **options: servers.enter_context(
            hosted(create_app(*agents, token=TOKEN, **options))
        )


@pytest.fixture
def client(host, agent):
    return host(agent)
