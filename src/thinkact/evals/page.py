"""An evaluation as one HTML file that loads nothing."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from string import Template

from thinkact.core.codec import as_text, to_text, well_formed
from thinkact.evals.outcomes import Outcome, Summary
from thinkact.evals.plot import plot
from thinkact.evals.table import LEGEND, table
from thinkact.tools.prose import clip
from thinkact.web import STATIC, standalone

_SHOWN = 300


def page(variants: Sequence[Summary], outcomes: Sequence[Outcome]) -> str:
    missed = [each for each in outcomes if not each.solved]
    headings, *rows = table(variants)
    numbered = ([str(n), *map(escape, row)] for n, row in enumerate(rows, 1))
    traces = standalone(*(each.result.events for each in missed)) if missed else ""
    template = Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))
    filled = template.substitute(
        style=(STATIC / "base.css").read_text(encoding="utf-8"),
        table=f"<table>{_rows(['', *headings], numbered)}</table>",
        legend=LEGEND,
        plot=plot(variants),
        misses="".join(_misses(variant, missed) for variant in variants),
        traces=to_text(traces).replace("<", r"\u003c"),  # so that nothing can end its element
    )
    return well_formed(filled)


def _misses(variant: Summary, missed: Sequence[Outcome]) -> str:
    rows = [_miss(each) for each in missed if each.variant == variant.name]
    title = f"{escape(variant.name)}: {len(rows)} of {variant.cases}"
    body = _rows(["question", "expected", "answer", "status"], rows) if rows else ""
    return f'<details open><summary>{title}</summary><table class="misses">{body}</table></details>'


def _miss(outcome: Outcome) -> list[str]:
    row = outcome.to_dict()
    status = ": ".join(filter(None, (outcome.status, outcome.reason)))
    values = row["question"], row["expected"], row["answer"], status
    question, *rest = ("" if x is None else escape(clip(as_text(x), _SHOWN)) for x in values)
    return [f'<a href="#run={outcome.result.id}">{question}</a>', *rest]


def _rows(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are HTML already."""
    head = "".join(f"<th>{escape(heading)}</th>" for heading in headings)
    return f"<tr>{head}</tr>" + "".join(f"<tr><td>{'</td><td>'.join(r)}</td></tr>" for r in rows)
