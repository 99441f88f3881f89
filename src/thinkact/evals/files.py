"""A user's own cases."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from thinkact.core.codec import Json
from thinkact.core.errors import UsageError
from thinkact.evals.case import Case
from thinkact.evals.records import records

_QUESTION = "question", "questions", "input", "prompt", "query", "task", "problem", "q"
_EXPECTED = (
    *("expected", "expected_answer", "expected_output", "expected_calls", "correct_answer"),
    *("ground_truth", "reference_answer", "gold", "ideal", "target", "answer", "answers"),
    *("reference", "accepted", "output", "label", "solution", "a"),
)


def read_cases(file: str | os.PathLike[str]) -> list[Case]:
    """From JSON Lines, JSON or CSV."""
    found = records(Path(file).expanduser(), _QUESTION + _EXPECTED)
    return [case_of(place, record, str(n)) for n, (place, record) in enumerate(found, 1)]


def case_of(place: str, record: Json, default_id: str) -> Case:
    question = _value(place, record, _QUESTION)
    if not isinstance(question, str):
        raise UsageError(f"{place}: the question must be text, not {question!r:.60}.")
    return Case(
        default_id if record.get("id") in (None, "") else str(record["id"]),
        question.strip(),
        _value(place, record, _EXPECTED),
        scorer=record.get("scorer") or None,
        place=place,
    )


def _value(place: str, record: Json, names: Sequence[str]) -> Any:
    name = next((name for name in names if name in record), None)
    if name is None:
        raise UsageError(
            f"{place}: there is no {names[0]!r}, only {', '.join(record) or 'nothing':.200}. "
            f"Any of these names will do: {', '.join(names)}."
        )
    if record[name] is None or not str(record[name]).strip():
        raise UsageError(f"{place}: {name!r} is empty. Fill it in, or remove the row.")
    return record[name]
