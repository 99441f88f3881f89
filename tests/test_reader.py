"""The reader of model replies. The cases in cases/ are model-labelled."""

import functools
import json
import random
from pathlib import Path

import pytest

from thinkact import Agent, tool
from thinkact.core.messages import Call
from thinkact.core.reasoning import split_reasoning
from thinkact.core.toolbox import Toolbox
from thinkact.protocols.reader import leaked_calls, read_call, read_json, read_step
from thinkact.testing import ScriptedModel


def search(query: str): ...
def get_weather(location: str, celsius: bool | None = None): ...
def calculator(expression: str): ...
def add(a: int, b: int): ...
def total(numbers: list[int]): ...
def write_file(path: str, content: str): ...
def now(): ...
def python(code: str): ...
def keep(text: str, data: object = None): ...


FUNCTIONS = search, get_weather, calculator, add, total, write_file, now, python, keep
TOOLS = Toolbox([*map(tool, FUNCTIONS), tool(python, name="Python REPL")])
CASES = [
    json.loads(line)
    for name in ("replies.jsonl", "more_replies.jsonl")
    for line in (Path(__file__).parent / "cases" / name).read_text("utf-8").splitlines()
]
OWLS = Call("search", {"query": "owls"})
BLOB = '{"name": "search", "arguments": {"query": "owls"}}'
TAGGED = f"<tool_call>{BLOB}</tool_call>"


def outcome(reply):
    """What an agent does with the reply, in the form of a case's label."""
    ran = []

    def recording(original):
        @functools.wraps(original.function)
        def record(**args):
            given = {name: value for name, value in args.items() if value is not None}
            ran.append({"tool": original.name, "args": given})

        return tool(record, name=original.name)

    model = ScriptedModel(reply, "Final Answer: Done.")
    result = Agent(model, tools=[*map(recording, TOOLS)], protocol="text").run("Go.")
    if len(model.requests) == 1:
        return {"answer": result.answer}
    return {"calls": sorted(ran, key=lambda call: call["tool"])} if ran else "retry"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_reply_is_read_as_labelled(case):
    assert outcome(case["reply"]) == ("retry" if "retry" in case["expect"] else case["expect"])


def test_thought_is_kept_and_invented_observation_is_dropped():
    accepted = '**Thought:** Birds.\nAction: search(query="owls")'
    step = read_step(f"{accepted}\nObservation: none\nFinal Answer: none", TOOLS)
    assert (step.calls, step.reasoning, step.written) == ((OWLS,), "Birds.", accepted)


def test_tool_named_finish_is_called():
    step = read_step("Action: Finish[owls]", Toolbox([tool(search, name="finish")]))
    assert step.calls == (Call("finish", {"query": "owls"}),)


@pytest.mark.parametrize(
    ("reply", "runs"),
    [
        ('Action: search(query="owls")', True),
        ("Action: search\nAction Input: owls\nObservation: They", True),
        ("Action: search\nAction Input: owls", False),
        ("Action: now", False),
        ("Final Answer: Owls are", False),
        ("Action: Finish[owls]", False),
    ],
)
def test_cut_off_reply_gives_only_a_call_that_surely_ended(reply, runs):
    step = read_step(reply, TOOLS, cut_off=True)
    assert (step.calls, step.content) == ((OWLS,) * runs, "")
    assert ("cut off" in step.problem) != runs


@pytest.mark.parametrize(
    "reply",
    [case["reply"] for case in CASES if case["kind"] == "dialects"]
    + [BLOB, f"```json\n{BLOB}\n```", f"{TAGGED}\nI will wait.", '[search(query="owls")]'],
)
def test_leaked_call_is_found(reply):
    model = ScriptedModel(reply, "Done.")
    result = Agent(model, tools=[tool(lambda query: query, name="search")], protocol="native").run(
        "Go."
    )
    assert [seen.content for seen in result.steps[0].observations] == ["owls"]


@pytest.mark.parametrize(
    "reply", [BLOB[:-4], TAGGED[:18], TAGGED.replace(",", ""), "<function=search><parameter=q>ow"]
)
def test_broken_leaked_call_is_a_problem(reply):
    step = leaked_calls(reply, TOOLS)
    assert step.problem
    assert not step.calls


@pytest.mark.parametrize(
    "reply",
    [
        "Owls hunt at night, and 1 < 2.",
        f"Models write {TAGGED} to search.",
        f"`{TAGGED}`",
        f"Write:\n```\n{TAGGED}\n```",
        f"```\n{TAGGED}\n```\nThat is a call.",
        f"Write:\n{TAGGED}\nThe server strips it.",
        f"For example:\n{TAGGED}",
        f"```json\n{BLOB}\n```\nThat is a call.",
        f"{BLOB} is a call.",
        "<tool_call> tags wrap search calls.",
        BLOB.replace("search", "browse"),
        '{"name": "python"}',
        '{"name": "Ada", "likes": "python", ',
        '{"name": "now", "description": "The time.", "parameters": {}}',
        "```python\nadd(1, 2)\n```",
        "add(1, 2) gives 3.",
        "[search](https://example.com) is a page.",
        "[1] Owls",
    ],
)
def test_answer_is_not_taken_for_a_leaked_call(reply):
    assert leaked_calls(reply, TOOLS) is None


def test_read_json_forgives_spelling():
    assert read_json("```json\n{“a”: (1, None,), 'b': \"x\ny\",}\n```") == {
        "a": [1, None],
        "b": "x\ny",
    }


@pytest.mark.parametrize("text", ["", "{", '"a', "[1 2]", "{} {}", "1e999", "f()", "[" * 5000])
def test_read_json_never_guesses(text):
    with pytest.raises(ValueError, match=r"never closed|expected|nested"):
        read_json(text)


def test_read_call_takes_one_expression():
    assert read_call("Search[owls]  # birds", TOOLS) == read_call("search('owls')", TOOLS) == OWLS
    assert not any(read_call(text, TOOLS) for text in ("owls", "search('ow", "now() and now()"))


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("<think>\na\n</think>\n\nb", ("a", "b")),
        ("<think>a", ("a", "")),
        ("a\n</think>\nb", ("a", "b")),
        ("<think>`</think>` ends it</think>b", ("`</think>` ends it", "b")),
        ("Use <think> and </think>.", None),
        ('{"text": "a</think>b"}', None),
        ("keep(text='a</think>b')", None),
    ],
)
def test_reasoning_is_split_from_the_rest(text, parts):
    assert split_reasoning(text) == (parts or ("", text))


PIECES = [
    *"\"'\\`()[]{},:=#<> \n\t\r“”é😀\0a1",
    *('"""', "```", "\nObservation: ", "\nFinal Answer: ", "\nAction: ", "\nAction Input: "),
    *("<tool_call>", "</tool_call>", "search", "now()", "data=", "null", "**", ". Action: now()"),
]
NOTATIONS = [
    lambda args: f"Thought: Go.\nAction: keep(text={args['text']!r}, data={args['data']!r})",
    lambda args: f"Action: keep({json.dumps(args['text'])}, {json.dumps(args['data'])})",
    lambda args: f"Action: keep\nAction Input: {json.dumps(args, ensure_ascii=False)}",
    lambda args: f"Action: keep\nAction Input:\n```json\n{json.dumps(args, indent=1)}\n```",
    lambda args: f"<tool_call>{json.dumps({'name': 'keep', 'arguments': args})}</tool_call>",
    lambda args: f"[TOOL_CALLS]keep[ARGS]{json.dumps(args)}",
    lambda args: f"Thought: Go.\n{json.dumps({'tool': 'keep', 'args': args})}",
    lambda args: repr({"action": "keep", "action_input": args}),
]


def awkward_text(rng, most=8):
    return "".join(rng.choices(PIECES, k=rng.randrange(most)))


def awkward_value(rng, depth=2):
    values = [awkward_text(rng), rng.randint(-99, 99), rng.random() * 1e20, True, None]
    if depth:
        inner = [awkward_value(rng, depth - 1) for _ in range(rng.randrange(3))]
        values += [inner, {awkward_text(rng): value for value in inner}]
    return rng.choice(values)


def written_calls(count):
    rng = random.Random(1)
    for _ in range(count):
        args = {"text": awkward_text(rng), "data": awkward_value(rng)}
        for write in NOTATIONS:
            yield write(args), (Call("keep", args),)


def test_written_call_is_read_back():
    for text, calls in written_calls(300):
        assert read_step(text, TOOLS).calls == calls, text


def test_truncated_call_never_runs_with_other_arguments():
    for text, calls in written_calls(15):
        for part in (text[:end] for end in range(len(text))):
            assert read_step(part, TOOLS, cut_off=True).calls in ((), calls), part
            # Some servers do not say that they cut a reply.
            for step in filter(None, (read_step(part, TOOLS), leaked_calls(part, TOOLS))):
                assert step.calls == calls or not any(call.args for call in step.calls), part


def test_any_text_is_exactly_one_of_calls_answer_and_problem():
    rng = random.Random(2)
    for _ in range(5000):
        reply = rng.choice(CASES)["reply"]
        start = rng.randint(0, len(reply))
        text = reply[:start] + awkward_text(rng) + reply[start + rng.randrange(20) :]
        for step in filter(None, (read_step(text, TOOLS), leaked_calls(text, TOOLS))):
            assert bool(step.calls) + bool(step.content) + bool(step.problem) == 1, text
            assert text.startswith(step.written)
