"""A run's trace as inert HTML, for a notebook."""

import html
from collections.abc import Sequence

from thinkact.core.events import Row, RunStarted
from thinkact.core.narration import Line, Narrator, abridged, printable

LINES_AT_EACH_END = 60
ANSWER_CHARACTERS = 20_000
# Only the rule beside a line is coloured. Its text keeps the page's colour, in any theme.
_RULES = {
    "cyan": "#1b9aaa",
    "yellow": "#c98a00",
    "magenta": "#a86bd1",
    "green": "#2da44e",
    "red": "#e5534b",
    "blue": "#4184e4",
}


def trace_html(rows: Sequence[Row], status: str, answer: str | None) -> str:
    narrator = Narrator()
    lines = [Line([], "Task", "bold", r.task.content) for r in rows if isinstance(r, RunStarted)]
    lines += [line for row in rows for line in narrator.lines(row)]
    if answer and lines and lines[-1].text == answer:
        lines.pop()
    if (left_out := len(lines) - 2 * LINES_AT_EACH_END) > 1:
        gap = Line([], "Left out", "dim", f"{left_out} lines. They are in result.steps.")
        lines[LINES_AT_EACH_END:-LINES_AT_EACH_END] = [gap]
    lines.append(Line([], "Status", "bold", status))
    shown = [line._replace(text=abridged(line.text)) for line in lines]
    if answer is not None:
        text = abridged(answer, ANSWER_CHARACTERS, lines=ANSWER_CHARACTERS)
        shown.append(Line([], "Answer", "green", text))
    # The classes keep MathJax, which can make links, away from the text.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_element, shown))}</div>'


def _element(line: Line) -> str:
    who = abridged(f"[{' > '.join(line.branches)}] ") if line.branches else ""
    style = (
        f"margin:2px 0 2px {len(line.branches)}em;padding-left:.6em;white-space:pre-wrap;"
        f"overflow-wrap:anywhere;border-left:3px solid {_RULES.get(line.style, 'transparent')}"
    )
    label, text = (html.escape(printable(part)) for part in (who + line.label, line.text))
    return f'<div style="{style}"><b>{label}:</b> <code style="all:unset">{text}</code></div>'
