import mimetypes
import subprocess
import sys

import pytest

from support.served import TOKEN, hosted
from thinkact.server import create_app


def test_the_token(agent, monkeypatch):
    monkeypatch.setenv("THINKACT_TOKEN", " ")
    app = create_app(agent)
    with hosted(app) as client:
        for wrong in b"", b"Bearer", b"Bearer \xff", f"Basic {app.state.token}":
            for path in "api/runs", "v1/models", "api/nothing":
                assert client.get(path, headers={"Authorization": wrong}).status_code == 401
        right = {"Authorization": f"bearer {app.state.token}"}
        assert client.get("api/runs", headers=right).status_code == 200
        page = client.get("/")
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert (page.status_code, page.headers["X-Content-Type-Options"]) == (200, "nosniff")


def test_the_pages_script_is_one_whatever_the_system_calls_it(host, agent):
    mimetypes.add_type("text/plain", ".js")
    assert host(agent).get("app.js").headers["Content-Type"].startswith("text/javascript")


def test_origins(host, agent):
    client = host(agent, allow_origins=["https://friend.test/"])
    own = str(client.base_url)
    for origin, status in (own, 200), ("https://friend.test", 200), ("null", 403), (own + "0", 403):
        assert client.get("api/runs", headers={"Origin": origin}).status_code == status
    asking = {"Origin": "https://friend.test", "Access-Control-Request-Method": "POST"}
    preflight = client.options("api/runs", headers=asking | {"Authorization": ""})
    assert preflight.headers["Access-Control-Allow-Origin"] == "https://friend.test"


def test_the_body_limit_holds_for_chunks_too(host, agent):
    client = host(agent, max_body_bytes=1000)
    for content in b" " * 1001, iter([b" " * 600] * 2):
        assert client.post("api/runs", content=content).status_code == 413


def test_odd_input_is_taken_or_refused(client):
    for body, status in {
        "[" * 100_000: 400,
        '{"task": ' + "[" * 99 + "]" * 99 + "}": 400,
        '{"task": NaN}': 400,
        '{"task": ' + "9" * 9999 + "}": 400,
        '"text"': 422,
        r'{"task": "a\ud800\u0000b"}': 202,
        r'{"task": "a", "\udfff": 1}': 422,
        r'{"task": "a", "session": "\u0000"}': 400,
        '{"task": "a", "run_id": ".."}': 422,
    }.items():
        assert client.post("api/runs", content=body).status_code == status, body[:50]
    for id in "%00", "%ed%a0%80", "a%0Ab", "a%2Fb", "x" * 5000:
        for path in f"api/runs/{id}", f"api/runs/{id}/events", f"v1/{id}", id:
            assert client.get(path).status_code == 404, path[:50]
    for arguments in "{", "[]", '{"a":' * 5000 + "1" + "}" * 5000:
        calls = [{"id": "1", "function": {"name": "f", "arguments": arguments}}]
        messages = [{"role": "assistant", "tool_calls": calls}, {"role": "user", "content": "q"}]
        assert client.post("v1/chat/completions", json={"messages": messages}).status_code == 400


@pytest.mark.timeout(300)
def test_schemathesis_finds_no_server_error(client, tmp_path):
    run = client.rested(client.start("pay"))["id"]
    (tmp_path / "schemathesis.toml").write_text(
        f'[[operations]]\ninclude-path-regex = "fork|resume|requests"\n'
        f'parameters = {{ run_id = "{run}" }}\n'
    )
    options = "--checks not_a_server_error --seed 7 --max-examples 15 --phases fuzzing"
    line = [sys.executable, "-m", "schemathesis.cli", "run", f"{client.base_url}/openapi.json"]
    line += [*options.split(), "--header", f"Authorization: Bearer {TOKEN}"]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Tested: 12" in done.stdout
