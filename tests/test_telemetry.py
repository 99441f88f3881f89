"""Spans, through the real SDK and an OTLP receiver."""

import asyncio
import json
import subprocess
import sys

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.sampling import ALWAYS_OFF

from support.command import thinkact
from support.loopback import Response
from thinkact import Agent, Assistant, RunFailed, telemetry, tool
from thinkact.core.errors import ModelError, Transient
from thinkact.core.usage import Tokens
from thinkact.models.base import Model, Reply
from thinkact.testing import ScriptedModel, call


@tool(approve=True)
def send(to: str) -> str:
    """Send a letter."""
    return f"sent to {to}"


def divide(a: int, b: int) -> float:
    """Divide."""
    return a / b


@pytest.fixture
def provider():
    provider = TracerProvider(shutdown_on_exit=False)
    telemetry.enable(provider)
    yield provider
    telemetry.disable()


@pytest.fixture
def spans(provider, caplog):
    exporter = InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    yield lambda: sorted(exporter.get_finished_spans(), key=lambda span: span.start_time)
    assert not caplog.get_records("call")


def tree(spans, parent=None):
    """One line for each span, having checked that it lies within its parent."""
    lines = []
    for span in spans:
        if (span.parent and span.parent.span_id) == (parent and parent.context.span_id):
            if parent:
                assert parent.start_time <= span.start_time <= span.end_time <= parent.end_time
            name = "chat" if span.name.startswith("chat") else span.name
            lines += [f"{name} {span.attributes.get('error.type', '')}".strip()]
            lines += [f"  {line}" for line in tree(spans, span)]
    return lines


def test_a_sub_agent_pauses_and_resumes_under_the_callers_span(provider, spans):
    clerk = Agent(ScriptedModel(call("send", to="secret"), "secret"), [send], name="clerk")
    agent = Agent(ScriptedModel(call("clerk", task="secret"), "secret"), [clerk])
    with provider.get_tracer("test").start_as_current_span("request"):
        paused = agent.run("secret", session="s")
        agent.resume(paused.id, {paused.pending[0].id: True})
    assert tree(spans()) == [
        "request",
        "  invoke_agent agent",
        "    chat",
        "    execute_tool clerk",
        "      invoke_agent clerk",
        "        chat",
        "        execute_tool send",
        "  invoke_agent agent",
        "    execute_tool clerk",
        "      invoke_agent clerk",
        "        execute_tool send",
        "        chat",
        "    chat",
    ]
    assert {span.attributes["gen_ai.conversation.id"] for span in spans()[1:]} == {"s"}
    assert spans()[1].start_time == int(paused.events[0].at * 1e9)
    assert "secret" not in "".join(span.to_json() for span in spans())


def test_failures_say_their_kind(spans):
    model = ScriptedModel(Transient("busy"), call("divide", a=1, b=0), ModelError("no"))
    with pytest.raises(RunFailed):
        Agent(model, [divide]).run("q")
    assert tree(spans()) == [
        "invoke_agent agent ModelError",
        "  chat ModelError",
        "  chat",
        "  execute_tool divide tool_error",
        "  chat ModelError",
    ]


def test_cancelling_ends_every_span(spans):
    async def stall() -> str:
        """Wait."""
        running.cancel()
        await asyncio.sleep(60)

    async def main():
        nonlocal running
        running = asyncio.create_task(Agent(ScriptedModel(call("stall")), [stall]).arun("q"))
        await asyncio.wait([running])

    running = None
    asyncio.run(main())
    assert tree(spans())[::2] == [
        "invoke_agent agent CancelledError",
        "  execute_tool stall CancelledError",
    ]


def test_branches_hold_their_calls(spans):
    Agent(ScriptedModel(*["4"] * 30), strategy="self-consistency").run("q")
    assert tree(spans())[:3] == ["invoke_agent agent", "  branch", "    chat"]


def test_a_code_block_holds_its_calls(spans):
    model = ScriptedModel("```python\nprint(divide(a=4, b=2))\n```", "Final Answer: 2")
    Agent(model, [divide], protocol="code").run("q")
    assert "    execute_tool divide" in tree(spans())


def test_usage_counts_cached_tokens(spans):
    class Counted(Model):
        provider = "acme"

        async def reply(self, request, listener=None):
            return Reply(Assistant("hi"), Tokens(100, 5, cached=80))

    Agent(Counted("m:1")).run("q")
    chat = spans()[1]
    assert (chat.name, chat.kind.name) == ("chat m:1", "CLIENT")
    assert chat.attributes["gen_ai.provider.name"] == "acme"
    assert chat.attributes["gen_ai.usage.input_tokens"] == 100
    assert chat.attributes["gen_ai.usage.cache_read.input_tokens"] == 80


def test_content_is_there_when_asked_for(provider, spans):
    telemetry.enable(provider, content=True)
    Agent(ScriptedModel(call("divide", a=4, b=2), "2"), [divide]).run("q")
    *_, used, chat = (span.attributes for span in spans())
    assert json.loads(used["gen_ai.tool.call.arguments"]) == {"a": 4, "b": 2}
    parts = [message["parts"][0] for message in json.loads(chat["gen_ai.input.messages"])]
    assert [part["type"] for part in parts[-3:]] == ["text", "tool_call", "tool_call_response"]
    assert json.loads(chat["gen_ai.tool.definitions"])[0]["name"] == "divide"


def test_a_run_needs_no_span_to_be_recorded(provider, spans):
    for unrecorded in None, TracerProvider(ALWAYS_OFF, shutdown_on_exit=False):
        telemetry.enable(unrecorded)
        agent = Agent(ScriptedModel(call("divide", a=4, b=2), "2"), [divide])
        assert agent.run("q").answer == "2"


def test_the_command_exports_by_the_standard_variables(serve, monkeypatch, tmp_path):
    collector = serve(lambda _: Response(b"", content_type="application/x-protobuf"))
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
    (tmp_path / "a.py").write_text(
        "from thinkact import Agent, testing\nagent = Agent(testing.ScriptedModel('hi'))"
    )
    assert thinkact("q", "--agent", tmp_path / "a.py").stdout == "hi\n"
    assert {request.path for request in collector.requests} == {"/v1/traces"}
    sent = ExportTraceServiceRequest.FromString(collector.requests[-1].body).resource_spans[0]
    assert sent.scope_spans[0].spans[-1].name == "invoke_agent agent"


def test_nothing_is_imported_when_it_is_off():
    script = (
        "import sys, thinkact.cli; from thinkact import Agent, testing\n"
        "Agent(testing.ScriptedModel('hi')).run('q')\n"
        "assert not [name for name in sys.modules if 'telemetry' in name]"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
