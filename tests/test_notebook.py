"""A result as Jupyter shows it."""

import lxml.html
from pydantic import BaseModel

from thinkact import Agent, Limits
from thinkact.testing import ScriptedModel, call

HOSTILE = '<script>alert(1)</script><img src="http://a.test/x.png">'


def echo(text: str) -> str:
    """Say it back."""
    return text


def test_it_shows_the_trace_as_text():
    result = Agent(ScriptedModel(call("echo", text=HOSTILE), HOSTILE), [echo]).run(HOSTILE)
    page = lxml.html.fromstring(result._repr_html_())
    assert {element.tag for element in page.iter()} == {"div", "b", "code"}
    for label in "Task", "Observation", "Answer":
        assert f"{label}: {HOSTILE}" in page.text_content()


def test_a_long_run_shows_its_two_ends():
    calls = [call("echo", text=f"n{number} " * 500) for number in range(150)]
    agent = Agent(ScriptedModel(*calls, "end " * 50_000), [echo], limits=Limits(steps=200))
    page = agent.run("Go")._repr_html_()
    assert "n0 " in page and "n149 " in page and "n75 " not in page and "Left out" in page
    assert len(page) < 200_000


def test_a_typed_answer_shows_as_json():
    class Sum(BaseModel):
        total: int

    page = Agent(ScriptedModel('{"total": 3}'), output=Sum).run("Add")._repr_html_()
    assert lxml.html.fromstring(page).text_content().endswith('Answer: {"total":3}')
