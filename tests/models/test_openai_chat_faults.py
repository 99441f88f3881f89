"""Each failure becomes the error that tells the runtime what to do next."""

import time
import traceback
from email.utils import formatdate

import pytest

from support.chat import ask, chat_server, chunk, error, event, events
from support.loopback import HangUp, Response
from thinkact.core.errors import ModelError, Overflow, ToolsRefused, Transient, UsageError
from thinkact.core.toolbox import ToolSpec
from thinkact.models import OpenAIChat
from thinkact.models.resolve import resolve_model

SSE = "text/event-stream"
TOOLS = [ToolSpec("add", "Adds.", {"type": "object", "properties": {}})]
BEGUN = chunk({"content": "The ans"})


@pytest.fixture
def failure(serve):
    def failure(response, **options):
        server = chat_server(serve, response)
        with pytest.raises(ModelError) as raised:
            ask(OpenAIChat("m", base_url=server.url, **options), tools=TOOLS)
        assert len(server.requests) == 1
        return raised.value

    return failure


def hang_up(_):
    raise HangUp


@pytest.mark.parametrize(
    ("response", "kind", "told"),
    [
        (error(401, "Bad key"), ModelError, "OPENAI_API_KEY"),
        (error(404, "No such model"), ModelError, "model's name"),
        (error(429, "Out", type="insufficient_quota"), ModelError, "Add credit"),
        (error(429, "Out", code="project_spend_limit_exceeded"), ModelError, "Add credit"),
        (error(400, "Odd \x1b[2Jrequest"), ModelError, "Odd [2Jrequest"),
        (error(503, "No", {"x-should-retry": "false"}), ModelError, "503"),
        (error(400, "Again", {"x-should-retry": "true"}), Transient, "Again"),
        (error(400, "ThrottlingException: Too many tokens, please wait"), Transient, "tokens"),
        (error(408, "Slow"), Transient, "Slow"),
        (Response("<h1>Bad Gateway</h1>", 502, "text/html"), Transient, "Bad Gateway"),
        (Response("<html>", 200, "text/html"), Transient, "JSON"),
        (Response({"choices": []}), Transient, "unknown shape"),
        (Response({"choices": [{"message": {"content": 5}}]}), Transient, "unknown shape"),
        (Response({"error": {"code": 401, "message": "Who?"}}), ModelError, "OPENAI_API_KEY"),
        (events(BEGUN), Transient, "ended its reply early"),
        (events(BEGUN, '{"choi'), Transient, "JSON"),
        (events(BEGUN, {"error": "Overloaded"}, "[DONE]"), Transient, "Overloaded"),
        (events(BEGUN, chunk({}, "error"), "[DONE]"), Transient, "broke off"),
        (hang_up, Transient, "broke off"),
        (error(400, "gemma does not support tools"), ToolsRefused, "protocol='text'"),
        (error(400, '"auto" tool choice requires --enable-auto-tool-choice'), ToolsRefused, "auto"),
        (error(500, "Unsupported param: tools"), ToolsRefused, "tools"),
        (error(400, "Function tools with reasoning_effort are not supported"), ToolsRefused, "400"),
    ],
)
def test_failures_are_classified(failure, response, kind, told):
    raised = failure(response)
    assert type(raised) is kind
    assert told in str(raised)


@pytest.mark.parametrize(
    ("body", "window"),
    [
        ("This model's maximum context length is 8192 tokens. You sent 9000.", 8192),
        ("prompt is too long: 3333404 tokens > 200000 maximum", 200_000),
        ({"type": "exceed_context_size_error", "n_prompt_tokens": 5000, "n_ctx": 4096}, 4096),
        ("input token count (9) exceeds the maximum number of tokens allowed (1048576)", 1048576),
        ("The model is loaded with context length of only 4096 tokens", 4096),
        ("Range of input length should be [1, 30720]", 30720),
        ("Input length 9 exceeds the maximum allowed input length of 131,040 tokens", 131_040),
        ("Input length (9) exceeds model's maximum context length (262144).", 262_144),
        ("input length and `max_tokens` exceed context limit: 199 + 8192 > 200000", 200_000),
        ("Input is too long for requested model.", None),
        ({"code": "string_above_max_length", "message": "maximum length 1048576"}, None),
        ({"code": "context_length_exceeded"}, None),
    ],
)
def test_an_overflow_is_known_in_any_wording(failure, body, window):
    raised = failure(Response([{"error": body}], 400), max_tokens=8192)
    assert (type(raised), raised.window) == (Overflow, window)


def test_retry_after_in_each_form(failure):
    def wait(headers):
        return failure(error(429, "Slow down", headers)).retry_after

    assert wait({"retry-after-ms": "250", "retry-after": "9"}) == 0.25
    assert wait({"Retry-After": "2"}) == 2
    assert 60 < wait({"retry-after": formatdate(time.time() + 100, usegmt=True)}) <= 100
    assert wait({"retry-after": "soon"}) is wait({"retry-after": "nan"}) is None


def keep_alive(*first):
    yield from map(event, first)
    for _ in range(1000):
        time.sleep(0.01)
        yield ": alive\n\n" + event(chunk({"content": ""}))


def test_keep_alives_are_not_progress(failure):
    silent, stalled = (Response(keep_alive(*first), content_type=SSE) for first in ([], [BEGUN]))
    assert "timeout=0.2" in str(failure(silent, timeout=0.2, stall_seconds=0.01))
    assert "stall_seconds=0.1" in str(failure(stalled, stall_seconds=0.1))


def test_a_finished_reply_does_not_wait_for_the_connection_to_close(serve):
    server = chat_server(serve, Response(keep_alive(BEGUN, "[DONE]"), content_type=SSE))
    assert ask(OpenAIChat("m", base_url=server.url)).message.content == "The ans"


def test_a_redirect_is_not_followed(serve, failure):
    elsewhere = chat_server(serve, "hello")
    moved = Response("", 307, headers={"location": f"{elsewhere.url}/chat/completions"})
    assert "Redirects" in str(failure(moved, api_key="sk-secret-key"))
    assert not elsewhere.requests


def test_secrets_stay_out_of_errors(serve):
    server = chat_server(serve, error(401, "Neither sk-secret-key nor hunter2 nor q-secret works"))
    url = server.url.replace("//", "//me:hunter2@") + "/v1?key=q-secret"
    model = OpenAIChat("m", base_url=url, api_key="sk-secret-key")
    with pytest.raises(ModelError) as raised:
        ask(model)
    assert "Neither *** nor *** nor *** works" in str(raised.value)
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))
    assert server.requests[0].path == "/v1/chat/completions"
    assert server.requests[0].query == {"key": "q-secret"}


def test_only_the_providers_own_host_needs_a_key(serve, monkeypatch):
    server = chat_server(serve, "hello")
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.setenv("OPENAI_API_BASE", server.url)
    model = resolve_model("openai:org/name:tag")
    ask(model)
    monkeypatch.setattr(OpenAIChat, "default_url", server.url)
    with pytest.raises(ModelError, match="Set OPENAI_API_KEY"):
        ask(model)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-1\n")
    ask(model)
    assert [sent.headers["authorization"] for sent in server.requests] == [None, "Bearer sk-1"]
    assert server.requests[0].json["model"] == "org/name:tag"


@pytest.mark.parametrize("spec", ["gpt-4o", "opnai:gpt-4o", "openai:", "", None])
def test_a_bad_model_string_lists_the_forms(spec):
    with pytest.raises(UsageError, match="openai:NAME"):
        resolve_model(spec)


@pytest.mark.parametrize("url", ["localhost:8000", "ftp://host", "http://host:port", "http://[::1"])
def test_a_bad_base_url_is_refused(url):
    with pytest.raises(UsageError, match="base URL"):
        OpenAIChat("m", base_url=url)
