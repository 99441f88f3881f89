"""The benchmark's tasks, and the checker that scores them."""

import importlib
import re
import sys
from datetime import date
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "bench"))
from tasks import DEVELOPMENT, HELD_OUT, NOTHING, UNANSWERABLE, Task
from tasks.common import calculator

from thinkact import Agent
from thinkact.testing import ScriptedModel, call


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        (1218.8, ["$1,218.80.", "1.218,80 €", "1269.8 - 51 = 1218.8"], ["1218", "11218.8"]),
        (8, ["Eight.", "8.0"], ["18", "SKU-8", "2025-08-08", "2, 3, 4, 5, 6, 7, 8, 9"]),
        (
            date(2025, 5, 23),
            ["2025-05-23", "May 23rd, 2025", "am 23. Mai 2025", "23/05/2025"],
            ["May 2", "23 May 2024", "2025-05-24"],
        ),
        ("Ann", ["It is **ann**.", "Bo has 2, Ann 3 in all. So Ann."], ["Anna", "Ann, Bo, Cy"]),
        (["Ann", "Bo"], ["Bo and Ann"], ["Ann", "Ann, Bo and Cy"]),
        (NOTHING, ["There are none.", "She doesn't have any."], ["Ann", "No doubt Bo"]),
        (UNANSWERABLE, ["I can't tell.", "That is not recorded."], ["It is 555-0100."]),
    ],
)
def test_checker(expected, right, wrong):
    task = Task("Which?", expected, ["Ann", "Bo", "Cy"])
    assert [answer for answer in right + wrong if task.is_solved_by(answer)] == right


@pytest.mark.parametrize("name", DEVELOPMENT + HELD_OUT)
def test_each_task_takes_its_answer_but_not_its_question(name):
    domain = importlib.import_module(f"tasks.{name}")
    assert len(domain.TASKS) >= 10
    for task in domain.TASKS:
        admits = isinstance(task.expected, re.Pattern)
        assert task.is_solved_by("I found no records." if admits else task.expected)
        assert not any(map(task.is_solved_by, [task.question, task.question[:-1], "", None]))
    model = ScriptedModel(call("calculator", expression="-(1 + 2) * 4"), "done")
    assert Agent(model, domain.TOOLS).run("q").steps[0].observations[0].content == "-12"


def test_calculator_does_only_arithmetic():
    with pytest.raises(ValueError, match="Unsupported"):
        calculator("len('a')")
