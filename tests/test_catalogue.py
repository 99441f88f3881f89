"""An agent with more tools than a model should be shown."""

import json
import subprocess
import sys

import pytest

from support.shared import shared
from thinkact import Agent, tool
from thinkact.testing import ScriptedModel, call


def stub(name, description="", **properties):
    parameters = {"type": "object", "properties": properties}
    return tool(
        lambda **_: f"{name} ran", name=name, description=description, parameters=parameters
    )


FILLERS = [stub(f"gadget_{n}", "Does nothing much.") for n in range(60)]


def names(request):
    return [spec.name for spec in request.tools]


def offered(tools, task, **options):
    model = ScriptedModel("done")
    Agent(model, tools).run(task, **options)
    return names(model.requests[0])


def test_the_right_tools_among_521_are_offered():
    rows = [
        json.loads(line)
        for kind in ("simple", "multiple", "parallel", "irrelevance")
        for line in shared(f"data/bfcl-{kind}.jsonl").read_text(encoding="utf-8").splitlines()
    ]
    specs = {spec["name"]: spec for row in rows for spec in row["tools"]}
    assert len(specs) == 521
    questions = [row for row in rows if row["accepted"]]
    model = ScriptedModel(*["done"] * len(questions))
    agent = Agent(model, [tool(lambda **_: "", **spec) for spec in specs.values()])
    hits = 0
    for row in questions:
        agent.run(row["question"])
        shown = model.requests[-1].tools
        assert len(shown) <= 20
        right = [specs[name] for accepted in row["accepted"] for name in accepted]
        # A name may be respelt for the wire, so a tool is known by its description.
        hits += {spec["description"] for spec in right} <= {spec.description for spec in shown}
    assert hits / len(questions) >= 0.97


def test_forty_tools_are_all_offered_and_more_are_not():
    assert offered(FILLERS[:40], "Hello") == [each.name for each in FILLERS[:40]]
    assert offered(FILLERS[:41], "Hello") == [*(each.name for each in FILLERS[:19]), "find_tools"]


def test_few_tools_never_load_the_stemmer():
    script = (
        "import sys; from thinkact import Agent; from thinkact.testing import ScriptedModel;"
        "Agent(ScriptedModel('hi'), [lambda: 1]).run('q'); sys.exit('Stemmer' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("name", ["tides", "sea.tides", "Tides (beta): v2"])
def test_a_tool_that_was_not_offered_is_found_and_called(name):
    model = ScriptedModel(call("find_tools", query="high water"), call(name), "At noon.")
    result = Agent(model, [*FILLERS, stub(name, "When the water is high.")]).run("Can we sail?")
    before, after = ([spec.description for spec in each.tools] for each in model.requests[:2])
    assert "When the water is high." not in before
    assert "When the water is high." in after
    assert result.steps[1].observations[0].content == f"{name} ran"


@pytest.mark.parametrize("query", ["", "?!", "zebra"])
def test_a_search_that_finds_nothing_says_so(query):
    model = ScriptedModel(call("find_tools", query=query), "I cannot.")
    result = Agent(model, FILLERS).run("Hello")
    assert result.steps[0].observations[0].content.startswith("No tool matches")
    assert names(model.requests[1]) == names(model.requests[0])


def test_a_users_own_find_tools_keeps_its_name():
    model = ScriptedModel(call("find_tools"), "done")
    result = Agent(model, [*FILLERS, stub("find_tools")]).run("Find a hammer")
    assert {"find_tools", "find_tools_more"} <= set(names(model.requests[0]))
    assert result.steps[0].observations[0].content == "find_tools ran"


def test_a_follow_up_keeps_the_tools_used_and_the_subject():
    tools = [*FILLERS, stub("tides"), stub("forecast", "The weather in a city.")]
    first = Agent(ScriptedModel(call("tides"), "Fine."), tools).run("How is the weather?")
    assert {"tides", "forecast"} <= set(offered(tools, "And in Oslo?", history=first.messages))


@pytest.mark.parametrize(
    ("wanted", "task"),
    [
        (stub("parseHTMLTable"), "an html page"),
        (stub("calc"), "Calculate it"),
        (stub("it", "Lists cities."), "Which city?"),
        (stub("it", "Rates a CAFÉ."), "good cafes"),
        (stub("it", "Verkauft ein Haus."), "Zeige Häuser"),
        (stub("it", "Новая цена."), "Покажи цены"),
        (stub("it", "查询城市的天气预报"), "北京今天天气怎么样"),
        (stub("it", "मौसम बताता है"), "आज का मौसम"),
        (stub("it", unit={"type": "string", "enum": ["kelvin"]}), "in Kelvin"),
        (stub("it", rows={"type": "array", "items": {"properties": {"isbn": {}}}}), "by ISBN"),
    ],
)
def test_a_tool_is_matched_by_any_form_of_its_words(wanted, task):
    assert offered([*FILLERS, wanted], task)[0] == wanted.name
