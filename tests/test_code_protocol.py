import asyncio

import pytest

from thinkact import Agent, Limits, tool
from thinkact.runtime.sizes import text_tokens
from thinkact.testing import ScriptedModel, replay


def block(code):
    return f"Thought: Next.\n```python\n{code}\n```"


def price(item: str, count: int = 1) -> dict:
    """What an order costs."""
    return {"total": {"tea": 3, "jam": 5}[item] * count}


def run(*replies, tools=(price,), **options):
    return Agent(ScriptedModel(*replies), tools, protocol="code", **options).run("?")


def test_tools_are_functions_and_variables_last():
    result = run(
        block('totals = [price(item, count=2)["total"] for item in ("tea", "jam")]\nprint(totals)'),
        "<code>final_answer(sum(totals))</code>\nObservation: invented",
    )
    assert (result.status, result.answer, len(result.steps)) == ("done", "16", 2)
    assert result.steps[0].thought == "Next."
    assert [made.name for made in result.steps[0].calls] == ["run_code", "price", "price"]
    assert result.messages[2].content == "[6, 10]"


def test_a_traceback_shows_the_models_own_line():
    result = run(block('x = 1\nprice("rye")'), block('final_answer("no rye")'))
    assert 'line 2, in <module>\n    price("rye")' in result.messages[2].content
    assert "KeyError: 'rye'" in result.messages[2].content


def test_nothing_runs_after_the_final_answer():
    code = 'try:\n    final_answer("a")\nexcept BaseException:\n    pass\nprice("tea")'
    result = run(block(code))
    assert (result.answer, len(result.steps[0].calls)) == ("a", 1)


def test_a_final_answer_of_the_wrong_type_is_an_error_in_the_code():
    result = run(
        block("n = [1, 2]\nfinal_answer('many')"), block("final_answer(n)"), output=list[int]
    )
    assert result.answer == [1, 2]
    assert "does not fit" in result.messages[2].content


@pytest.mark.parametrize(
    "reply", ["I will compute it.", "```python\nprice('tea')", "```sql\nSELECT 1\n```"]
)
def test_a_reply_with_no_whole_block_is_sent_back(reply):
    result = run(reply, "Final Answer: Use\n```python\nprice('tea')\n```")
    assert result.steps[0].problem
    assert result.answer.startswith("Use\n```python")
    assert not any(step.calls for step in result.steps)


def test_any_tool_name_becomes_a_function():
    tools = [tool(lambda: 1, name="Python REPL"), tool(lambda: 2, name="import")]
    assert run(block("final_answer(Python_REPL() + _import())"), tools=tools).answer == "3"


def test_the_time_limit_is_on_the_code_and_not_on_its_calls():
    async def slow():
        await asyncio.sleep(0.4)

    replies = (
        block("kept = 1\nfor _ in range(6): slow()"),
        block("while True: pass"),
        block("final_answer(kept)"),
    )
    result = run(*replies, tools=[slow], limits=Limits(tool_seconds=2))
    assert [message.outcome for message in result.messages[2:5:2]] == ["ok", "error"]
    assert result.answer == "1"


def test_a_block_pauses_and_resumes_in_its_middle_with_nothing_repeated(tmp_path):
    sent = []

    @tool(approve=lambda to: to == "boss")
    def send(to: str, token: str):
        sent.append((to, token))

    def agent(*replies):
        return Agent(ScriptedModel(*replies), [send], protocol="code", store=tmp_path / "runs.db")

    loop = """
for to in people:
    token = f"{random.random()} {time.time()} {uuid.uuid4()}"
    send(to, token)
final_answer(token)"""
    first = block("import random, time, uuid\npeople = ['ada', 'boss', 'cy']")
    paused = agent(first, block(loop)).run("?")
    [item] = paused.pending
    result = agent().resume(paused.id, {item.id: True})
    assert [to for to, _ in sent] == ["ada", "boss", "cy"]
    assert (sent[1][1], sent[2][1]) == (item.args["token"], result.answer)
    assert replay(agent(), result).answer == result.answer


def test_a_best_effort_needs_no_code_to_run():
    result = run(block("print(1)"), block('final_answer("perhaps")'), limits=Limits(steps=1))
    assert (result.status, result.answer) == ("limit", "perhaps")


@pytest.mark.parametrize("small", [False, True])
def test_the_prompt_is_short(small):
    model = ScriptedModel("Final Answer: 1", small=small)
    Agent(model, [price], protocol="code").run("?")
    assert sum(text_tokens(message.content) for message in model.requests[0].messages) < 400
