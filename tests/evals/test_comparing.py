import asyncio
import json

import pytest

from thinkact import Agent, Limits, UsageError, tool
from thinkact.core.errors import ModelError
from thinkact.evals import Case, aevaluate, evaluate, read_cases
from thinkact.testing import ScriptedModel, call

CASES = [Case(str(n), str(n), "yes") for n in range(10)]


def right_below(bound):
    return Agent(ScriptedModel(lambda r: "yes" if int(r.messages[-1].content) < bound else "no"))


def test_intervals():
    report = evaluate({"weak": right_below(5), "strong": right_below(8)}, CASES)
    weak, strong = report.variants
    assert weak.difference is None
    assert (strong.accuracy.low, strong.accuracy.high) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert "+30.0% [-4, +54]" in str(report)


def test_no_run_is_dropped():
    def look():
        return "seen"

    def looks_until_stopped(request):
        return call("look") if request.tools and request.tool_choice == "auto" else "yes"

    agents = {
        "fails": Agent(ScriptedModel(ModelError("down"))),
        "pauses": Agent(ScriptedModel(call("look")), [tool(look, approve=True)]),
        "limit": Agent(ScriptedModel(looks_until_stopped), [look], limits=Limits(steps=3)),
    }
    report = evaluate(agents, CASES[:1])
    assert [(each.solved, each.statuses) for each in report.variants] == [
        (0, {"failed": 1}),
        (0, {"paused": 1}),
        (1, {"limit": 1}),
    ]


def test_only_the_same_agent_and_question_are_reused_and_scores_never():
    def reused(agent, cases=CASES[:1], **options):
        return evaluate(agent, cases, **options).outcomes[0].reused

    agent = right_below(5).replace(tools=[tool(lambda: 1, name="f")])
    assert [reused(agent), reused(agent.replace()), reused(agent, fresh=True)] == [0, 1, 0]
    assert not reused(agent, [Case("0", "1", "yes")])
    for change in (
        {"instructions": "Be brief."},
        {"tools": [tool(lambda: 2, name="f")]},
        {"limits": Limits(steps=9)},
        {"model": right_below(6).role.models},
    ):
        assert not reused(agent.replace(**change))
    rescored = evaluate(agent, CASES[:1], scorer=lambda a, e, result: len(result.steps) / 4)
    assert (rescored.outcomes[0].reused, rescored.outcomes[0].score) == (True, 0.25)


@pytest.mark.parametrize(("provider", "most"), [("scripted", 8), ("local", 1)])
def test_cases_overlap_unless_the_model_is_local(provider, most):
    under_way, peaks = set(), []

    async def reply(request):
        under_way.add(id(request))
        await asyncio.sleep(0.02)
        peaks.append(len(under_way))
        under_way.remove(id(request))
        return "yes"

    model = ScriptedModel(reply)
    model.provider = provider
    asyncio.run(aevaluate(Agent(model), CASES))
    assert max(peaks) == most


ROWS = [{"Prompt": "Café?", "expectedAnswer": "oui"}, {"Prompt": "a, b", "expectedAnswer": "2"}]


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        (
            "a.csv",
            "My cases;\r\n\r\n QUESTION ;Answer\r\nCafé?;oui\r\n;\r\na, b;2\r\n",
            "utf-8-sig",
        ),
        ("a.txt", "input\ttarget\nCafé?\toui\na, b\t2", "utf-16"),
        ("a.jsonl", "\n\n".join(map(json.dumps, ROWS)), "utf-16"),
        ("a.json", json.dumps(ROWS, indent=2), "utf-8"),
        ("a.json", json.dumps({"name": "mine", "cases": ROWS}), "utf-8"),
    ],
)
def test_files_as_people_save_them(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert read_cases(tmp_path / name) == [Case("1", "Café?", "oui"), Case("2", "a, b", "2")]


@pytest.mark.parametrize(
    ("name", "text", "scorer", "line"),
    [
        ("a.csv", 'question,answer\n"two\nlines",1\n\nq,\n', None, 5),
        ("a.csv", "sep=,\nquestion,answer\nq,1\nwell, then,2\n", None, 4),
        ("a.csv", "question,answer\nq,1\nq,many\n", "number", 3),
        ("a.csv", "question,answer\nq,1\nq,(\n", "pattern", 3),
        ("a.csv", "question,answer,scorer\nq,1,\nq,1,best\n", None, 3),
        ("a.jsonl", '{"q": "q", "a": 1}\n\n{"q": "q"\n{"q": "q", "a": 1}', None, 3),
        ("a.json", '[\n{"q": "q", "a": 1},\n{"q": "q"}\n]', None, 3),
    ],
)
def test_a_bad_row_is_named_before_any_call(tmp_path, name, text, scorer, line):
    (tmp_path / name).write_text(text)
    model = ScriptedModel()
    with pytest.raises(UsageError, match=rf"{name}, line {line}\b"):
        evaluate(Agent(model), tmp_path / name, scorer=scorer)
    assert not model.requests
