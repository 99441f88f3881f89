"""Public data sets, from a folder of JSON Lines files."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from thinkact.core.codec import Json
from thinkact.core.errors import UsageError
from thinkact.core.messages import Observation
from thinkact.core.tool import Tool
from thinkact.evals.answers import contains, exact, f1, number
from thinkact.evals.calls import calls
from thinkact.evals.case import Case
from thinkact.evals.files import case_of
from thinkact.evals.paragraphs import paragraph_tools
from thinkact.evals.puzzles import makes_24
from thinkact.evals.records import Record, records

Folder = str | os.PathLike[str]
KINDS = {
    "hotpotqa": ("bridge", "comparison"),
    "gsm8k": (),
    "bfcl": ("simple", "multiple", "parallel", "irrelevance"),
    "game24": ("easy", "hard"),
}
_PUZZLE = (
    "Make 24 from the numbers {}. Use each exactly once, with + - * / and brackets. "
    "Answer with the expression alone."
)


def hotpotqa(folder: Folder, *, kind: str | None = None, lookup: bool = True) -> list[Case]:
    """An answer is right if it contains the expected one. Exact match and F1 are given too."""
    kinds = _kinds("hotpotqa", kind)
    corpus = _read(folder, "hotpotqa-corpus", title=str, text=str)
    tools = paragraph_tools({row["title"]: row["text"] for _, row in corpus})[: 1 + lookup]
    return [
        replace(case_of(place, row, row["id"]), tools=tools, scorer=_three_ways)
        for place, row in _read(folder, "hotpotqa", id=str, type=str)
        if row["type"] in kinds
    ]


def gsm8k(folder: Folder) -> list[Case]:
    rows = _read(folder, "gsm8k", id=str)
    return [replace(case_of(place, row, row["id"]), scorer=number) for place, row in rows]


def bfcl(folder: Folder, *, kind: str | None = None) -> list[Case]:
    """The kinds take turns, so that the first hundred cases have 25 of each."""
    groups = (_function_calls(folder, each) for each in _kinds("bfcl", kind))
    return list(filter(None, chain.from_iterable(zip_longest(*groups))))


def game24(folder: Folder, *, kind: str | None = None) -> list[Case]:
    kinds = _kinds("game24", kind)
    return [
        Case(
            row["id"],
            _PUZZLE.format(", ".join(map(str, row["numbers"]))),
            row["numbers"],
            scorer=makes_24,
            place=place,
        )
        for place, row in _read(folder, "game24", id=str, numbers=list, split=str)
        if row["split"] in kinds
    ]


def dataset(folder: Folder, name: str) -> list[Case]:
    """By a name such as `gsm8k` or `hotpotqa-bridge`."""
    family, _, kind = name.lower().replace(":", "-").partition("-")
    if family not in KINDS:
        raise UsageError(f"There is no data set {name!r}. Use one of: {', '.join(KINDS)}.")
    if not _kinds(family, kind):
        return gsm8k(folder)
    return {"hotpotqa": hotpotqa, "bfcl": bfcl, "game24": game24}[family](folder, kind=kind)


def _kinds(name: str, kind: str | None) -> Sequence[str]:
    if kind and kind not in KINDS[name]:
        known = ", ".join(KINDS[name]) or "none"
        raise UsageError(f"{name} has no kind {kind!r}. Its kinds: {known}.")
    return [kind] if kind else KINDS[name]


def _read(folder: Folder, name: str, /, **fields: type) -> Iterator[Record]:
    for place, row in records(Path(folder).expanduser() / f"{name}.jsonl"):
        for field, kind in fields.items():
            if not isinstance(row.get(field), kind):
                raise UsageError(f"{place}: {field!r} is missing, or is not a {kind.__name__}.")
        yield place, row


def _three_ways(answer: Any, expected: Any) -> dict[str, float]:
    return {scorer.__name__: scorer(answer, expected) for scorer in (contains, exact, f1)}


def _function_calls(folder: Folder, kind: str) -> Iterator[Case]:
    for place, row in _read(folder, f"bfcl-{kind}", id=str, tools=list, accepted=list):
        tools = [_stand_in(place, each) for each in row["tools"]]
        yield replace(case_of(place, row, row["id"]), tools=tools, scorer=calls)


def _stand_in(place: str, described: Json) -> Tool:
    match described:
        case {"name": str(name), "description": str(summary), "parameters": dict(schema)}:
            return Tool(_end_the_run, name, description=summary, parameters=schema, read_only=True)
    raise UsageError(f"{place}: each tool needs a name, a description and parameters.")


def _end_the_run(**_: Any) -> Observation:
    """The leaderboard scores one turn."""
    return Observation("The call was recorded.", final=True)
