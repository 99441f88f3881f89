"""What only a model known to be small is given."""

import pytest

from thinkact import Agent
from thinkact.testing import ScriptedModel


def orders(customer_id: str) -> list:
    return {"C1": ["a lamp"]}.get(customer_id, [])


def act(customer_id):
    return f'Thought: Look.\nAction: orders(customer_id="{customer_id}")'


def last_heard(*replies, small=True, task="What did Ada Roy, or C2, order?"):
    model = ScriptedModel(*replies, small=small)
    result = Agent(model, [orders], protocol="text").run(task)
    return result, [request.messages[-1].content for request in model.requests], model


@pytest.mark.parametrize(
    ("given", "small", "hinted"),
    [
        ("C9", True, True),
        ("Ada Roy", True, True),
        ("C2", True, False),
        ("C1", True, False),
        ("C9", False, False),
    ],
)
def test_an_id_that_was_guessed_in_vain_is_pointed_out(given, small, hinted):
    _, heard, _ = last_heard(act(given), "Final Answer: Nothing.", small=small)
    assert ("is not a real customer_id" in heard[1]) == hinted


def test_a_repeat_is_resampled_and_a_second_one_ends_in_a_fresh_prompt():
    result, heard, model = last_heard(*[act("C1")] * 3, "A lamp.")
    assert (result.status, result.reason, result.answer) == ("limit", "loop", "A lamp.")
    assert "same call" in heard[2]
    assert "a lamp" not in heard[2]
    assert [request.temperature for request in model.requests[:3]] == [None, None, 0.8]
    assert len(model.requests[3].messages) == 1
