"""One test or more for each row of the table in docs/faults.md, over real HTTP."""

import asyncio
import itertools
import re
import subprocess
import sys
import threading

import pytest

from support.chat import chat_server, chunk, completion, error, event, events
from support.loopback import HangUp, Response
from thinkact import Agent, Image, Limits, RunFailed, tool
from thinkact import events as kinds
from thinkact.models import OpenAIChat, Price
from thinkact.testing import call

ran = []


def add(a: int, b: int) -> int:
    """Add two integers."""
    ran.append((a, b))
    return a + b


@pytest.fixture
def setup(serve):
    ran.clear()

    def build(*replies, tools=(add,), model=None, **options):
        server = chat_server(serve, *replies)
        return Agent(OpenAIChat("m", base_url=server.url, **model or {}), tools, **options), server

    return build


def raw_call(arguments, finish="tool_calls"):
    function = {"name": "add", "arguments": arguments}
    return completion(
        {"tool_calls": [{"id": "c", "type": "function", "function": function}]}, finish
    )


def last_said(request):
    return request.json["messages"][-1]["content"]


def counting(final="best effort"):
    """A model that never stops calling, with new arguments each time, until tools are off."""
    numbers = itertools.count()

    def reply(request):
        allowed = request.json.get("tools") and request.json.get("tool_choice") != "none"
        return call("add", a=next(numbers), b=1) if allowed else final

    return reply


@pytest.mark.parametrize(
    ("slip", "feedback"),
    [
        (call("addd", a=1, b=2), "no tool named 'addd'. The tools are: add"),
        (call("add", a="one", b=2), "a: Input should be a valid integer"),
        (raw_call('{"a": 1, "b": '), "not run"),
        ("", "empty"),
        ("<think>I will call add.</think>", "empty"),
        (raw_call('{"a": 1, "b": 2}', "length"), "cut off"),
        (completion({"content": "The sum is 1"}, "length"), "cut off"),
        ('<tool_call>{"name": "add", "arguments": {"a": 1, "b": 2', "run"),
        ([call("add", a=n, b=0) for n in range(300)], "at most 256"),
    ],
)
def test_the_model_is_told_what_was_wrong_and_tries_again(setup, slip, feedback):
    agent, server = setup(slip, call("add", a=10, b=2), "12")
    result = agent.run("?")
    assert (result.status, result.answer, ran) == ("done", "12", [(10, 2)])
    assert feedback in last_said(server.requests[1])


def test_an_answer_that_is_always_cut_off_is_never_done(setup):
    result = setup(completion({"content": "The sum is 1"}, "length"))[0].run("?")
    assert (result.status, result.answer) == ("limit", None)


@pytest.mark.parametrize(
    "leak",
    [
        '<tool_call>{"name": "add", "arguments": {"a": 1, "b": 2}}</tool_call>',
        '{"name": "add", "arguments": {"a": 1, "b": 2}}',
        "<function=add><parameter=a>1</parameter><parameter=b>2</parameter></function>",
    ],
)
def test_a_leaked_call_runs_and_a_quoted_one_does_not(setup, leak):
    quote = f"Models write calls like `{leak}`, as you can see."
    assert setup(leak, quote)[0].run("?").answer == quote
    assert ran == [(1, 2)]


@pytest.mark.parametrize("is_async", [False, True])
def test_a_hung_call_is_unknown_and_is_not_run_again(setup, is_async):
    release = threading.Event()

    def pay(amount: int):
        ran.append(amount)
        release.wait()

    async def pay_async(amount: int):
        ran.append(amount)
        await asyncio.Event().wait()

    calls = call("pay", amount=5), call("pay", amount="5")
    tools = [tool(pay_async if is_async else pay, name="pay")]
    result = setup(*calls, "unsure", tools=tools, limits=Limits(tool_seconds=0.1))[0].run("?")
    release.set()
    assert [step.observations[0].outcome for step in result.steps[:2]] == ["unknown", "refused"]
    assert (result.status, ran) == ("done", [5])


def test_a_read_only_call_that_timed_out_may_be_tried_again(setup):
    @tool(read_only=True, timeout=0.1)
    async def look():
        ran.append(1)
        await asyncio.sleep(60 if len(ran) == 1 else 0)
        return "seen"

    result = setup(call("look"), call("look"), "ok", tools=[look])[0].run("?")
    assert [step.observations[0].outcome for step in result.steps[:2]] == ["error", "ok"]


def test_the_process_exits_with_a_sync_tool_still_hung():
    program = """
import threading
from thinkact import Agent, Limits
from thinkact.testing import ScriptedModel, call
def hang(): threading.Event().wait()
agent = Agent(ScriptedModel(call("hang"), "gave up"), [hang], limits=Limits(tool_seconds=0.1))
print(agent.run("?").answer)
"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=60
    )
    assert (done.stdout, done.stderr) == ("gave up\n", "")


@pytest.mark.parametrize(("window", "most"), [(8192, 4000), (10**6, 100_000)])
def test_a_huge_result_is_capped_and_can_be_paged(setup, window, most):
    text = "слово " * 500_000 + "needle at the end"

    def read_on(request):
        id, start = re.search(r"read_result\(id=(\d+), start=(\d+)\)", last_said(request)).groups()
        return [call("read_result", id=id, start=start), call("read_result", id=id, find="NEEDLE")]

    tools = [tool(lambda: text, name="dump")]
    agent, server = setup(
        call("dump"), read_on, "ok", tools=tools, model={"context_window": window}
    )
    result = agent.run("?")
    first, second, found = (
        m["content"] for m in server.requests[2].json["messages"] if m["role"] == "tool"
    )
    assert most / 2 < len(first.encode()) < most
    assert text.startswith(first.partition("\n[Cut")[0] + second.partition("\n[Cut")[0])
    assert found.endswith("needle at the end")
    assert result.steps[0].observations[0].content == text


@pytest.mark.parametrize("cycle", [[1], [1, 2]])
def test_a_loop_is_named_and_then_ended(setup, cycle):
    numbers = itertools.cycle(cycle)

    def reply(request):
        closing = request.json.get("tool_choice") == "none"
        return "best effort" if closing else call("add", a=next(numbers), b=0)

    agent, server = setup(reply)
    result = agent.run("?")
    assert (result.status, result.reason, result.answer) == ("limit", "loop", "best effort")
    assert "same call" not in last_said(server.requests[len(cycle)])
    assert "same call" in last_said(server.requests[len(cycle) + 1])
    assert len(ran) <= 5


def test_polling_whose_result_changes_is_no_loop(setup):
    progress = itertools.count()
    tools = [tool(lambda: f"{next(progress)}%", name="poll")]
    assert setup(*[call("poll")] * 10, "finished", tools=tools)[0].run("?").status == "done"


@pytest.mark.parametrize(
    ("limits", "reason", "requests"),
    [
        (None, "steps", 21),
        (Limits(steps=3), "steps", 4),
        (Limits(tokens=100), "tokens", 6),
        (Limits(cost=0.05), "cost", 3),
    ],
)
def test_a_limit_ends_in_a_best_effort_within_it(setup, limits, reason, requests):
    agent, server = setup(counting(), limits=limits, model={"price": Price(1000, 1000)})
    result = agent.run("?")
    assert (result.status, result.reason, result.answer) == ("limit", reason, "best effort")
    assert len(server.requests) == requests
    assert server.requests[-1].json["tool_choice"] == "none"


def test_the_time_limit_ends_a_stalled_request(setup):
    agent, server = setup(lambda _: server.closing.wait() and "late", limits=Limits(seconds=0.3))
    result = agent.run("?")
    assert (result.status, result.reason, result.answer) == ("limit", "seconds", None)


def test_a_small_model_gives_its_best_effort_in_a_fresh_prompt(setup):
    replies = "Thought: Add.\nAction: add(a=20, b=22)", "It is 42."
    agent, server = setup(*replies, limits=Limits(steps=1), model={"small": True})
    assert agent.run("What is 20 + 22?").answer == "It is 42."
    [prompt] = server.requests[1].json["messages"]
    assert "add(a=20, b=22):\n42" in prompt["content"]
    assert "What is 20 + 22?" in prompt["content"]


def test_a_call_made_when_tools_are_off_is_neither_run_nor_the_answer(setup):
    result = setup(call("add", a=1, b=1), call("add", a=2, b=2), limits=Limits(steps=1))[0].run("?")
    assert (result.status, result.answer, ran) == ("limit", None, [(1, 1)])
    assert [message.role for message in result.messages] == ["user", "assistant", "tool"]


def test_passing_faults_are_retried_and_readers_told_to_discard(setup):
    def stall():
        yield event(chunk({"content": "Half an"}))
        server.closing.wait()

    def hang_up(_):
        raise HangUp

    soon = {"retry-after-ms": "20"}
    agent, server = setup(
        events(chunk({"content": "Half an"})),
        lambda _: Response(stall(), content_type="text/event-stream"),
        hang_up,
        error(429, "Slow down", soon),
        error(529, "Overloaded", soon),
        "A whole answer",
        model={"stall_seconds": 0.1},
    )
    shown, waits = "", []
    for seen in agent.stream("?"):
        if isinstance(seen, kinds.TextDelta):
            shown += seen.text
        elif isinstance(seen, kinds.ModelRetried):
            shown, waits = "", [*waits, seen.wait]
    assert shown == seen.result.answer == "A whole answer"
    assert len(waits) == 5
    assert 0.02 <= waits[-1] <= 0.03


def test_a_fault_that_does_not_pass_fails_the_run_which_can_be_resumed(setup):
    busy = error(503, "Busy", {"retry-after-ms": "1"})
    agent, _ = setup(call("add", a=1, b=2), *[busy] * 7, "3")
    with pytest.raises(RunFailed, match="7 times") as failure:
        agent.run("?")
    assert (agent.resume(failure.value.result.id).answer, ran) == ("3", [(1, 2)])


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        (error(429, "You exceeded your quota", type="insufficient_quota"), "Add credit"),
        (error(401, "Incorrect key"), "OPENAI_API_KEY"),
        (error(429, "Come back tomorrow", {"retry-after": "86400"}), "Resume later"),
    ],
)
def test_a_lasting_fault_fails_at_once_with_the_work_so_far(setup, fault, remedy):
    agent, server = setup(call("add", a=1, b=2), fault)
    with pytest.raises(RunFailed, match=remedy) as failure:
        agent.run("?")
    assert len(server.requests) == 2
    assert failure.value.result.messages[-1].content == "3"


def test_a_list_of_models_is_a_fallback_chain(serve):
    servers = [
        chat_server(serve, error(401, "Bad key")),
        chat_server(serve, error(503, "Busy"), "second"),
        chat_server(serve, call("add", a=1, b=2)),
    ]
    result = Agent([OpenAIChat("m", base_url=server.url) for server in servers], [add]).run("?")
    assert result.answer == "second"
    assert [len(server.requests) for server in servers] == [1, 2, 1]


def well_formed(messages):
    asked = [made["id"] for message in messages for made in message.get("tool_calls", ())]
    return asked == [message["tool_call_id"] for message in messages if message["role"] == "tool"]


@pytest.mark.parametrize(
    ("model", "complaint"),
    [
        ({"context_window": 4000}, None),
        ({}, "This model's maximum context length is 4000 tokens."),
        ({}, "Input is too long."),
    ],
    ids=["foreseen", "reported with a size", "reported without"],
)
def test_an_overflow_shrinks_old_results_and_then_summarises(setup, model, complaint):
    numbers, summaries = itertools.count(), []

    def reply(request):
        messages = request.json["messages"]
        if len(request.body) > 16_000:
            return error(400, complaint)
        if "tools" not in request.json:
            summaries.append(len(server.requests))
            return "Pages were read."
        assert well_formed(messages)
        assert messages[0]["content"] == "Be thorough."
        assert "Read the book." in messages[1]["content"]
        return call("read", page=n) if (n := next(numbers)) < 60 else "finished"

    tools = [tool(lambda page: f"page {page} " * 150, name="read")]
    options = {"instructions": "Be thorough.", "limits": Limits(steps=100), "model": model}
    agent, server = setup(reply, tools=tools, **options)
    result = agent.run("Read the book.")
    shrunk = next(n for n, request in enumerate(server.requests) if b"[Cut at" in request.body)
    assert result.answer == "finished"
    assert shrunk < summaries[0]
    assert len(summaries) < 15
    assert b"Pages were read." in server.requests[-1].body
    assert len(result.messages) == 122


def test_a_long_history_is_summarised(setup):
    history = [(role, "chatter " * 100) for _ in range(30) for role in ("user", "assistant")]
    agent, server = setup("short", model={"context_window": 4000})
    assert agent.run("And now?", history=history).answer == "short"
    assert max(len(request.body) for request in server.requests) < 16_000


def test_a_task_that_cannot_fit_fails_with_the_remedy(setup):
    with pytest.raises(RunFailed, match="Shorten the task"):
        setup(error(400, "prompt is too long: 9 tokens > 8 maximum"))[0].run("?")


def test_a_prompt_that_the_server_cut_in_silence_is_shrunk_and_sent_again(setup):
    def reply(request):
        read = len(request.body) // 4
        return completion(
            {"content": "lost" if read > 4096 else "whole"},
            usage={"prompt_tokens": min(read, 4096)},
        )

    tools = [tool(lambda: "many small words " * 3000, name="dump")]
    result = setup(call("dump"), reply, tools=tools)[0].run("?")
    assert result.answer == "whole"
    assert any("OLLAMA_CONTEXT_LENGTH" in getattr(row, "text", "") for row in result.events)


def test_refused_tools_and_stop_fall_back_to_text_that_we_cut_ourselves(setup):
    def reply(request):
        if "tools" in request.json:
            return error(400, "m does not support tools")
        if "stop" in request.json:
            return error(400, "Unsupported parameter: 'stop'", param="stop")
        if last_said(request) == "Observation: 3":
            return "Final Answer: 3"
        return "Action: add(a=1, b=2)\nObservation: 4\nFinal Answer: 4"

    agent, server = setup(reply)
    assert [agent.run("?").answer for _ in range(2)] == ["3", "3"]
    assert len(server.requests) == 6  # each refusal is met once


def test_cancelling_ends_the_tools_and_keeps_the_work(setup):
    async def scenario():
        started = asyncio.Event()

        async def wait():
            started.set()
            try:
                await asyncio.sleep(60)
            finally:
                ran.append("ended")

        async def quick():
            return "quick result"

        agent, server = setup([call("quick"), call("wait")], "carried on", tools=[quick, wait])
        running = asyncio.create_task(agent.arun("?"))
        await started.wait()
        await asyncio.sleep(0.05)
        running.cancel()
        with pytest.raises(asyncio.CancelledError) as cancellation:
            await running
        assert asyncio.all_tasks() == {asyncio.current_task()}
        result = cancellation.value.result
        assert (result.status, result.usage.total_tokens, ran) == ("cancelled", 15, ["ended"])
        assert [message.outcome for message in result.messages[2:]] == ["ok", "unknown"]
        await agent.arun("Go on.", history=result.messages)
        assert well_formed(server.requests[-1].json["messages"])

    asyncio.run(scenario())


def test_leaving_a_stream_cancels_the_run_and_hangs_up(setup):
    hung_up = threading.Event()

    def endless():
        try:
            while not server.closing.wait(0.005):
                yield event(chunk({"content": "more "}))
        finally:
            hung_up.set()

    agent, server = setup(lambda _: Response(endless(), content_type="text/event-stream"))
    for seen in agent.stream("?", run_id="left"):
        if isinstance(seen, kinds.TextDelta):
            break
    assert hung_up.wait(10)
    assert agent.result("left").status == "cancelled"


def test_a_tools_picture_does_not_cost_a_text_only_model_its_run(setup):
    def reply(request):
        return (
            error(400, "This model does not support images")
            if b"image_url" in request.body
            else "ok"
        )

    tools = [tool(lambda: Image.from_bytes(b"png"), name="plot")]
    assert setup(call("plot"), reply, tools=tools)[0].run("?").answer == "ok"
