"""What the chat shows: a short trace, and Markdown that hides nothing."""

import re
from collections import Counter

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.markdown import Markdown
from rich.segment import SegmentLines
from rich.text import Text

from thinkact.core.events import TextDelta
from thinkact.core.narration import Line, printable
from thinkact.trace import Delta, Preview, Trace

_DRAFT_CHARACTERS = 2000
# Links, images and HTML stay as they were written. An entity could spell an escape character.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table")
_PARSER.disable(["link", "image", "autolink", "reference", "entity"])
_FENCE = re.compile(r"^ {0,3}(?:```|~~~).{0,20}", re.MULTILINE)
_NUMBER_OR_LANGUAGE = re.compile(r"^[ >]*(?:\d{1,9}[.)] |(?:```|~~~)\w{1,20})", re.MULTILINE)


class Prose:
    """Markdown, or the text as it is where the layout would lose some, as a narrow table does."""

    def __init__(self, text: str, *, last_screen: bool = False) -> None:
        self._text = printable(text)
        self._last_screen = last_screen

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        markdown = Markdown("", code_theme="ansi_dark", justify="default")
        markdown.parsed = _PARSER.parse(self._text)
        for block in markdown.parsed:
            _keep_as_written(block.children or [])
        lines = console.render_lines(markdown, options, pad=False)
        shown = Counter("".join(segment.text for line in lines for segment in line))
        if any(map(str.isalnum, Counter(_NUMBER_OR_LANGUAGE.sub("", self._text)) - shown)):
            lines = console.render_lines(Text(self._text), options, pad=False)
        if self._last_screen:  # what has scrolled away cannot be taken back
            lines = lines[-max(console.height - 2, 1) :]
        yield SegmentLines(lines, new_lines=True)


class Draft(Preview):
    """The end of the answer so far. Drawing it costs the same however long the answer is."""

    def __init__(self) -> None:
        super().__init__()
        self._text = ""

    def add(self, delta: Delta) -> None:
        if not isinstance(delta, TextDelta):
            super().add(delta)
            return
        text = self._text + delta.text
        if len(text) > 2 * _DRAFT_CHARACTERS:
            cut = text.find("\n", -_DRAFT_CHARACTERS) + 1 or len(text) - _DRAFT_CHARACTERS
            fences = _FENCE.findall(text, 0, cut)
            text = (f"{fences[-1]}\n" if len(fences) % 2 else "") + text[cut:]
        self._text = text

    def __rich__(self) -> RenderableType:
        return Prose(self._text, last_screen=True) if self._text.strip() else super().__rich__()


class TurnTrace(Trace):
    """Leaves out the counts, rejected replies, and the answer, which the chat prints."""

    preview_type = Draft

    def print(self, line: Line) -> None:
        is_answer = line.label == "Reply" and not line.branches
        if not (is_answer or line.label.startswith(("Step", "Wrote"))):
            super().print(line)


def _keep_as_written(tokens: list[Token]) -> None:
    """Line breaks stay, and so do the stars in 2*3*4 and the underscores in __init__."""
    literal: list[bool] = []  # for each emphasis that is open
    before = ""
    for token in tokens:
        if token.type == "softbreak":
            token.type = "hardbreak"
        elif token.tag in ("em", "strong"):
            if token.nesting > 0:
                in_word = before.isascii() and (before.isalnum() or before == ")")
                literal.append(in_word or token.markup == "__")
            if literal[-1] if token.nesting > 0 else literal.pop():
                token.type, token.tag, token.nesting, token.content = "text", "", 0, token.markup
        before = token.content[-1:]
