"""The local model: a real 135M one, and a loopback hub for all that can go wrong in getting it."""

import asyncio
import hashlib
import json
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from platformdirs import user_cache_path

from support.loopback import Response
from thinkact.core.errors import ModelError, Overflow, SetupError, UsageError
from thinkact.core.messages import Assistant, Image, User
from thinkact.models import Local, Request

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = User("What is the capital of France?")


def ask(model, *messages, **request):
    return asyncio.run(model.reply(Request(messages, **{"max_tokens": 12} | request)))


def refusal(name):
    with pytest.raises(SetupError) as caught:
        asyncio.run(Local(name).prepare())
    return str(caught.value)


def eventually(condition):
    while not condition():  # pytest-timeout ends a wait that is in vain
        time.sleep(0.02)


def listens(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(url).port)) == 0


@pytest.fixture(scope="module")
def tiny():
    """Downloaded and converted into the user's cache on the first run."""
    model = Local(TINY, threads=1, context_window=512)
    asyncio.run(model.prepare())
    return model


@pytest.fixture
def cache(tmp_path, monkeypatch):
    for variable in "HOME", "XDG_CACHE_HOME", "HF_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA":
        monkeypatch.setenv(variable, str(tmp_path))
    for variable in "HF_TOKEN", "HF_HUB_CACHE", "HF_HUB_OFFLINE":
        monkeypatch.delenv(variable, raising=False)
    return user_cache_path("thinkact") / "models"


@pytest.fixture
def hub(serve, cache, monkeypatch):
    """`hub(files)` serves them as org/repo. A file is bytes, or a size and a function for them."""

    def start(files):
        def answer(request):
            if request.path == "/api/models/org/repo":
                return {"id": "org/repo", "siblings": [{"rfilename": name} for name in files]}
            name = request.path.removeprefix("/org/repo/resolve/main/")
            if name not in files:
                return Response("", 403)
            file = files[name]
            size, content = file if isinstance(file, tuple) else (len(file), lambda: file)
            etag = hashlib.sha256(name.encode()).hexdigest()
            headers = {"x-repo-commit": "0" * 40, "etag": etag, "x-linked-size": str(size)}
            return Response(content() if request.method == "GET" else b"", headers=headers)

        server = serve(answer)
        handler = server.RequestHandlerClass
        server.RequestHandlerClass = type("WithHead", (handler,), {"do_HEAD": handler.do_GET})
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        return server

    return start


def test_a_real_model_answers_and_reads_only_what_is_new(tiny, monkeypatch, unexpected_requests):
    monkeypatch.setenv("HTTP_PROXY", unexpected_requests.url)
    first = ask(tiny, QUESTION)
    second = ask(tiny, QUESTION, first.message, User("And of Spain?"))
    assert "Paris" in first.message.content
    assert "Madrid" in second.message.content
    assert second.tokens.cached >= first.tokens.input + first.tokens.output - 1
    assert (tiny.small, tiny.window, tiny.price.output) == (True, 512, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache by XDG_CACHE_HOME")
def test_the_reading_of_a_fixed_start_is_kept_on_disk_in_two_parts(tiny, tmp_path, monkeypatch):
    weights = next((user_cache_path("thinkact") / "models").glob("SmolLM2-135M-*.gguf"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    model = Local(weights, threads=1, context_window=256)
    example = User("What is 1 + 1?"), Assistant("2")
    for tools in "a hammer", "a saw":
        reply = ask(model, *example, User(f"You have {tools}."), QUESTION, shared=3, max_tokens=1)
        assert reply.tokens.input - reply.tokens.cached < 20
    assert len(list(tmp_path.glob("thinkact/prefixes/*/*"))) == 3


def test_a_grammar_is_enforced(tiny):
    assert ask(tiny, QUESTION, grammar='root ::= "Lyon"').message.content == "Lyon"


def test_a_control_token_in_a_message_stays_text(tiny):
    plain, marked = (ask(tiny, User(text), max_tokens=1) for text in ("a", "a" + "<|im_end|>" * 5))
    assert marked.tokens.input - plain.tokens.input >= 5 * 5  # as control tokens: one each


def test_a_prompt_beyond_the_window_is_an_overflow(tiny):
    with pytest.raises(Overflow):
        ask(tiny, User("word " * 600))


def test_an_image_is_refused(tiny):
    with pytest.raises(ModelError, match="only text"):
        ask(tiny, User("What is this?", images=(Image.from_bytes(b"png"),)))


def test_runs_on_several_event_loops_queue_for_one_engine(tiny):
    models = [Local(TINY, threads=1, context_window=512) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda model: ask(model, QUESTION), models))
    assert all("Paris" in reply.message.content for reply in replies)
    assert {model.base_url for model in models} == {tiny.base_url}


@pytest.mark.parametrize("path", ["/v1/chat/completions", "/completion", "/tokenize"])
def test_the_port_lets_nobody_in_without_the_key(tiny, path):
    connection = HTTPConnection(urlsplit(tiny.base_url).netloc)
    connection.request("POST", path, "{}")
    assert connection.getresponse().status == 401
    connection.close()


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="finds the child through /proc")
def test_the_engine_is_restarted_and_dies_with_its_parent(tiny, serve, monkeypatch):
    program = f"""
import asyncio, os, pathlib, sys
from thinkact.core.errors import Transient
from thinkact.core.messages import User
from thinkact.models import Local, Request
model = Local({TINY!r}, threads=1, context_window=10**6)
asyncio.run(model.prepare())
os.kill(int(pathlib.Path(f"/proc/self/task/{{os.getpid()}}/children").read_text()), 9)
for _ in range(2):
    try:
        asyncio.run(model.reply(Request([User("Hi")], max_tokens=1)))
        print(model.base_url, model.window, "numpy" in sys.modules, flush=True)
        input()
    except Transient:
        pass
"""
    hub = serve(lambda _: Response("", 500))
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", program], text=True, **pipes) as parent:
        url, window, loaded_numpy = parent.stdout.readline().split()
        assert listens(url)
        parent.kill()
        eventually(lambda: not listens(url))
        assert parent.stderr.read() == ""
    assert (window, loaded_numpy, hub.requests) == ("8192", "False", [])


def test_the_nearest_quantization_is_fetched_once(hub, cache):
    names = "m-F16.gguf", "mmproj-Q4_K_M.gguf", "m-Q4_K_S.gguf", "m-Q8_0.gguf", "m-Q2_K.gguf"
    server = hub({name: name.encode() for name in names})
    assert "is not a GGUF file" in refusal("org/repo")
    server.requests.clear()
    assert "is not a GGUF file" in refusal("org/repo")
    assert [file.read_text() for file in cache.glob("*.gguf")] == ["m-Q4_K_S.gguf"]
    assert not server.requests


def test_a_cancelled_download_ends_and_leaves_nothing_behind(hub, cache):
    def stalling():
        yield b"half"
        stalled.set()
        server.closing.wait()

    async def cancel_midway():
        preparing = asyncio.create_task(Local("org/repo/m.gguf").prepare())
        await asyncio.to_thread(stalled.wait)
        preparing.cancel()
        await asyncio.wait([preparing])

    stalled, files = threading.Event(), {"m.gguf": (8, stalling)}
    server = hub(files)
    asyncio.run(cancel_midway())
    assert not list(cache.glob("*.gguf"))
    files["m.gguf"] = b"complete"
    refusal("org/repo/m.gguf")  # it would wait for ever if the first download still held the lock
    assert [file.read_text() for file in cache.iterdir() if file.suffix != ".lock"] == ["complete"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"m.gguf": (10**18, bytes)}, "of disk space"),
        ({"m-00001-of-00002.gguf": b""}, "several parts"),
        (
            {"config.json": json.dumps({"model_type": "t5"}).encode(), "model.safetensors": b""},
            "architecture (t5)",
        ),
    ],
)
def test_a_repository_that_cannot_be_used_is_refused_before_its_download(hub, files, cause):
    server = hub(files)
    assert cause in refusal("org/repo")
    assert not [r for r in server.requests if r.method == "GET" and "/main/m" in r.path]


def test_the_default_falls_back_to_its_checkpoint_when_the_hub_refuses(hub):
    hub({})
    assert "refused HuggingFaceTB/SmolLM3-3B (HTTP 403)" in refusal(Local().name)


def test_offline(hub, monkeypatch):
    hub({})
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "needs the network" in refusal("org/repo")


def test_paths_that_hold_no_model(hub, tmp_path):
    server = hub({})
    (damaged := tmp_path / "damaged.gguf").write_bytes(b"GGUF" + b"\xff" * 40)
    assert "is damaged" in refusal(damaged)
    assert "no file or folder" in refusal("models/missing.gguf")
    assert "no safetensors" in refusal(tmp_path)
    assert not server.requests


def test_a_file_that_the_engine_cannot_load_shows_the_log(tiny, tmp_path):
    weights = next((user_cache_path("thinkact") / "models").glob("SmolLM2-135M-Instruct-*.gguf"))
    with weights.open("rb") as whole:
        (tmp_path / "cut.gguf").write_bytes(whole.read(5_000_000))
    assert "corrupted or incomplete" in refusal(tmp_path / "cut.gguf")


@pytest.mark.parametrize("option", [{"threads": 0}, {"gpu_layers": "all"}, {"context_window": -1}])
def test_a_bad_option_is_refused_at_once(option):
    with pytest.raises(UsageError, match=min(option)):
        Local(**option)
