"""Each of these fails if the mechanism that defines its strategy is taken out."""

import asyncio
import re

import pytest

from support.solver import text_of
from thinkact import Agent, RunFailed, tool
from thinkact.core.errors import Transient
from thinkact.strategies import Lats, ReactCot, Reflexion, TreeOfThoughts
from thinkact.testing import ScriptedModel, call


def run(strategy, *replies, tools=(), task="?", **options):
    model = ScriptedModel(*replies)
    result = Agent(model, tools, strategy=strategy, **options).run(task)
    return result, [text_of(request) for request in model.requests]


@tool(read_only=True)
def search(query: str) -> str:
    return f"<{query}>"


def add(a: int, b: int) -> dict:
    return {"sum": a + b}


def test_cot_gives_only_the_answer_and_never_a_plan():
    result, _ = run("cot", "Let me work it out.", "2 and 2 make 4.\n**Final Answer:** 4")
    assert result.answer == "4"


def test_self_consistency_takes_the_commonest_answer_however_it_is_written():
    answers = "7", "$1,200.00", "7", "1200", "1200."
    result, _ = run("self-consistency", *(f"Final Answer: {answer}" for answer in answers))
    assert result.answer == "$1,200.00"


def test_react_falls_back_on_a_vote_when_its_steps_run_out():
    looking = [call("search", query=n) for n in "ab"]
    result, _ = run(
        ReactCot(react_steps=2, samples=1), *looking, "Final Answer: known", tools=[search]
    )
    assert (result.status, result.answer) == ("done", "known")


@pytest.mark.parametrize(("votes", "answer"), [("aab", "a"), ("abc", "looked up")])
def test_a_weak_vote_falls_back_on_react(votes, answer):
    assert run(ReactCot("cot", samples=3), *votes, "looked up")[0].answer == answer


def test_self_ask_has_the_tool_answer_each_follow_up():
    replies = (
        "Follow up: Who?\nIntermediate answer: a guess\nFinal Answer: no",
        "Follow up: Where?",
        "Final Answer: x",
    )
    result, prompts = run("self-ask", *replies, tools=[search])
    assert result.answer == "x"
    assert (
        "Intermediate answer: <Who?>\nFollow up: Where?\nIntermediate answer: <Where?>"
        in prompts[-1]
    )


def test_self_discover_builds_a_structure_once_for_each_type_of_task():
    discover = "selected", "adapted", '{"Count the legs": "8"}'
    model = ScriptedModel(*discover, "8", "12", "1", "6", "0", *discover[:2], '{"Rhyme": ""}', "ok")
    agent = Agent(model, strategy="self-discover")
    tasks = "Legs on 2 dogs?", "Legs on 3 dogs?", "An ant has how many legs?", "Write a poem."
    assert [len(agent.run(task).steps) for task in tasks] == [4, 1, 2, 5]
    assert '{"Count the legs":""}' in text_of(model.requests[6])


TREE = {
    "": {"trap": 9, "slow": 6, "junk": 1},
    "trap": {"dead end": 2, "Final Answer: wrong": 3},
    "slow": {"Final Answer: right": 9},
}


@pytest.mark.parametrize(
    ("strategy", "expanded", "status"),
    [
        (TreeOfThoughts(), ["", "trap", "slow"], "done"),
        (TreeOfThoughts("depth", keep=1), ["", "trap", "slow"], "done"),
        (TreeOfThoughts(keep=1), ["", "trap"], "limit"),
    ],
)
def test_tree_of_thoughts_prunes_and_backtracks(strategy, expanded, status):
    seen = []

    def reply(request):
        *_, parent, last = ["", "", *re.findall(r"^- (.*)", text_of(request), re.MULTILINE)]
        if "Score" in text_of(request):
            return f"Score: {TREE[parent][last]}"
        seen.append(last)
        return "\n".join(f"{n}. {thought}" for n, thought in enumerate(TREE[last], 1))

    result, _ = run(strategy, reply)
    assert (seen, result.status) == (expanded, status)
    assert result.answer == ("right" if status == "done" else "wrong")


def test_lats_backs_up_a_failure_reflects_and_acts_only_on_the_chosen_path():
    sent, samples = [], iter(range(99))

    def send(text: str):
        sent.append(text)

    def reply(request):
        prompt, last = text_of(request), request.messages[-1]
        if "what went wrong" in prompt:
            return "LESSON"
        if not request.tools:
            scores = {'send(text="<good>': 9, "send(": 2, "<deep>": 8, "<bad>": 8, "<good>": 6}
            return f"Score: {next(score for mark, score in scores.items() if mark in prompt)}"
        if last.role == "user":
            return call("search", query=["bad", "good"][next(samples) % 2])
        if last.content == "<bad>":
            return call("search", query=["deep", "deeper"][next(samples) % 2])
        assert last.content != "<good>" or "LESSON" in prompt
        return "sent" if last.tool == "send" else call("send", text=last.content)

    result, prompts = run(Lats(width=2, rollouts=2, exploration=0), reply, tools=[search, send])
    assert (result.status, result.answer, sent) == ("done", "sent", ["<good>"])
    assert any('send(text="<deep>")' in prompt for prompt in prompts)
    assert [m.content for m in result.messages if m.role == "tool"] == ["<good>", "null"]


def test_reflexion_carries_lessons_on_and_repeats_no_side_effect():
    sent = []
    tools = [tool(lambda: sent.append(1) or "sent", name="send")]
    strategy = Reflexion(evaluator=lambda task, answer: answer == "right" or "Not so.")
    model = ScriptedModel(call("send"), "wrong", "LESSON", call("send"), "right", "right", "right")
    agent = Agent(model, tools, strategy=strategy)
    assert (agent.run("?", session="s").answer, sent) == ("right", [1])
    agent.run("Again?", session="s")
    agent.run("Again?", session="other")
    prompts = [text_of(request) for request in model.requests]
    assert "Not so." in prompts[2]
    assert ["LESSON" in prompt for prompt in prompts[3:]] == [True, True, True, False]


def test_an_answer_that_reflexion_rejects_is_only_a_best_effort():
    result, _ = run(Reflexion("cot", attempts=2), "a", "Score: 5", "lesson", "b", "Score: 1")
    assert (result.status, result.reason, result.answer) == ("limit", "attempts", "a")


def test_mrkl_routes_once_and_falls_back_on_the_model():
    routed, prompts = run("mrkl", call("add", a="x"), call("add", a=1, b=2), "3", tools=[add])
    assert routed.answer == "3"
    assert 'add(a=1, b=2) gave: {"sum":3}' in prompts[-1]
    assert len(run("mrkl", "Paris", tools=[add])[0].steps) == 1


def test_pal_answers_with_what_the_program_returns():
    program = "```python\ndef solution():\n    return {}\nprint(solution())\n```\nSo it is 5."
    result, prompts = run("pal", program.format("1 / 0"), program.format("2 ** 40"))
    assert result.answer == str(2**40)
    assert "ZeroDivisionError" in prompts[1]


def test_toolformer_splices_the_real_result_into_the_text():
    result, prompts = run("toolformer", "It is [add(a=1, b=2) → 99] 99.", "3 in all.", tools=[add])
    assert result.answer == "It is 3 in all."
    assert 'It is [add(a=1, b=2) → {"sum":3}]\n' in prompts[1]


def test_plan_and_execute_follows_the_revised_plan():
    replies = "1. First\n2. Stale", "one", "1. Fresh", "two", "Final Answer: both"
    result, prompts = run("plan-and-execute", *replies)
    assert result.answer == "both"
    assert prompts[3].endswith("Fresh")
    assert "Result: one" in prompts[3]


def test_rewoo_makes_two_model_calls_for_any_number_of_tools():
    plan = ["#E1 = add(a=1, b=1)", *(f"#E{n + 1} = add(a=#E{n}.sum, b=1)" for n in range(1, 9))]
    plan.append('Plan: last. #E10 = search(query="$1 or #E9.sum")')
    _, prompts = run("rewoo", "\n".join(plan), "Final Answer: 10", tools=[add, search])
    assert len(prompts) == 2
    assert "<$1 or 10>" in prompts[1]


def test_a_reference_may_name_a_field_after_its_tool():
    tools = [tool(lambda: {"id": 7}, name="find_user"), search]
    plan = "#E1 = find_user()\n#E2 = search(query=#E1.{}_id)"
    for noun, status in ("user", "done"), ("order", "limit"):
        assert run("rewoo", plan.format(noun), "ok", tools=tools)[0].status == status


def test_rewoo_labels_an_answer_that_rests_on_a_failed_call():
    plan = "#E1 = add(a=1, b=1)\n#E2 = add(a=#E1.total, b=1)"
    assert run("rewoo", plan, "Final Answer: 3", tools=[add])[0].status == "limit"


@pytest.mark.parametrize("strategy", ["rewoo", "llm-compiler"])
@pytest.mark.parametrize(
    ("plan", "complaint"),
    [
        ("#E1 = add(a=#E2, b=1)\n#E2 = add(a=#E1, b=1)", "cycle"),
        ("#E1 = add(a=$7, b=1)", "which no step makes"),
        ("#E1 = sum(a=1)", "no tool named"),
        ("#E1 = add(a=1)", "b is required"),
        ("First I will add them.", "no line such as"),
    ],
)
def test_a_bad_plan_goes_back_and_is_never_the_answer(strategy, plan, complaint):
    result, prompts = run(strategy, plan, "#E1 = add(a=1, b=1)", "Final Answer: 2", tools=[add])
    assert result.answer == "2"
    assert complaint in prompts[1]
    with pytest.raises(RunFailed, match=complaint):
        run(strategy, lambda _: plan, tools=[add])


def test_llm_compiler_calls_while_the_plan_streams_and_replans():
    made, two_made = [], asyncio.Event()

    async def step(n: int) -> int:
        made.append(n)
        if len(made) == 2:
            two_made.set()
        return n + 1

    class Slow(ScriptedModel):
        async def reply(self, request, listener=None):
            if not made:
                listener("text", "#E1 = step(n=1)\n#E2 = step(n=#E1)\n")
                await asyncio.wait_for(two_made.wait(), 10)
                raise Transient("The stream broke.", 0.001)
            return await super().reply(request, listener)

    plan = "#E1 = step(n=1)\n#E2 = step(n=#E1)\n#E3 = step(n=#E2)"
    model = Slow(plan, "Replan: one more.", "#E1 = step(n=3)\n#E2 = step(n=#E1)", "Final Answer: 5")
    assert Agent(model, [step], strategy="llm-compiler").run("?").answer == "5"
    assert made == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("strategy", "replies"),
    [
        (Reflexion("cot"), ["x", "." * 20_000 + "?a", "Score: 9"]),
        ("self-ask", ["a" + "\n" * 300_000 + "Final Answer: x"]),
        ("rewoo", ['#E1 = search("' + r"\"" * 100_000, "No tools.", "x"]),
    ],
    ids=["dots", "blank lines", "escaped quotes"],
)
def test_a_reply_that_repeats_one_sign_does_not_hang_the_run(strategy, replies):
    assert run(strategy, *replies, tools=[search])[0].answer == "x"


def test_a_strategy_is_a_plain_function():
    async def twice(run, task):
        answers = await run.gather(*(run.branch(side).ask(f"{side}: {task}") for side in "ab"))
        return (await run.call("search", {"query": " ".join(answers)})).content

    assert run(twice, "x", "y", tools=[search])[0].answer == "<x y>"
