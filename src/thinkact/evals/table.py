"""The comparison as rows of text, for the terminal and the page alike."""

from collections.abc import Sequence

from thinkact.evals.intervals import Estimate
from thinkact.evals.outcomes import Summary

LEGEND = (
    "95% intervals in brackets. The difference is from the first row, case by case. "
    "Steps, tokens, cost and seconds are means per case."
)
_NONE = "-"


def table(variants: Sequence[Summary]) -> list[list[str]]:
    """The first row has the headings. A column with nothing in it is left out."""
    scores = list(dict.fromkeys(name for each in variants for name in each.scores))
    rows = [_cells(each, scores) for each in variants]
    filled = [cells for cells in zip(*rows, strict=True) if any(text for _, text in cells)]
    columns = [[cells[0][0], *(text or _NONE for _, text in cells)] for cells in filled]
    return [list(row) for row in zip(*columns, strict=True)]


def _cells(row: Summary, scores: Sequence[str]) -> list[tuple[str, str]]:
    per_solved = row.seconds_per_solved
    return [
        ("variant", row.name),
        ("solved", f"{row.solved}/{row.cases}"),
        ("accuracy", _estimate(row.accuracy, "")),
        ("difference", _estimate(row.difference, "+") if row.difference else ""),
        *((name, f"{row.scores.get(name, 0):.1%}") for name in scores),
        ("steps", f"{row.steps:.1f}"),
        ("tokens", f"{row.tokens:,.0f}"),
        ("cost", "unknown" if row.cost is None else f"${row.cost:.{6 if row.cost else 0}f}"),
        ("seconds", f"{row.seconds:.1f}"),
        ("s/solved", _NONE if per_solved is None else f"{per_solved:.1f}"),
        *((status, str(row.statuses.get(status, 0))) for status in ("limit", "failed")),
        *((status, str(row.statuses.get(status, ""))) for status in ("paused", "unscored")),
    ]


def _estimate(estimate: Estimate, sign: str) -> str:
    low, high = 100 * estimate.low, 100 * estimate.high
    return f"{estimate.value:{sign}.1%} [{low:{sign}.0f}, {high:{sign}.0f}]"
