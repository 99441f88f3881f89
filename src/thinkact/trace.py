"""A run's events, for a person at a terminal."""

from typing import Self

from rich.console import Console, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from thinkact.core import events
from thinkact.core.narration import Line, Narrator, abridged, printable

Delta = events.TextDelta | events.ThoughtDelta
_PREVIEW_CHARACTERS = 400


class Preview:
    """The last words of a reply that is being written."""

    def __init__(self) -> None:
        self._words = ""
        self._spinner = Spinner("dots", style="dim")

    def add(self, delta: Delta) -> None:
        self._words = (self._words + delta.text)[-_PREVIEW_CHARACTERS:]

    def __rich__(self) -> RenderableType:
        self._spinner.text = Text(" ".join(printable(self._words).split()), "dim")
        return self._spinner


class Trace:
    """Prints each thought, action and observation. On a terminal it previews the step under way."""

    preview_type = Preview

    def __init__(self, console: Console | None = None, *, recorded: bool = False) -> None:
        """A `recorded` run is printed in full, and with no preview."""
        self._console = console or Console(stderr=True)
        self._recorded = recorded
        self._narrator = Narrator()
        self._previews: dict[str, Preview] = {}  # by the path of a model call under way
        self._live: Live | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._previews.clear()
        self._stop_preview()

    def __call__(self, event: events.Event) -> None:
        if isinstance(event, Delta):
            if event.path in self._previews:
                self._previews[event.path].add(event)
            return
        self._stop_preview()
        for line in self._narrator.lines(event):
            self.print(line)
        self._previews.pop(event.path, None)
        if isinstance(event, events.RunEnded):
            self._previews.clear()
        # Not before the call: a model that is being downloaded draws its own progress.
        live = self._console.is_interactive and not self._recorded
        if live and isinstance(event, events.ModelCalled):
            self._previews[event.path] = self.preview_type()
        if newest := next(reversed(self._previews.values()), None):
            self._live = Live(newest, console=self._console, transient=True, refresh_per_second=8)
            self._live.start()

    def print(self, line: Line) -> None:
        indent = "  " * len(line.branches)
        who = f"[{printable(' > '.join(line.branches))}] " if line.branches else ""
        text = line.text if self._recorded else abridged(line.text)
        body = printable(text).replace("\n", f"\n{indent}  ")
        whole = Text.assemble(indent, (who, "dim"), (f"{line.label}: ", line.style), body)
        self._console.print(whole, soft_wrap=True)

    def _stop_preview(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None
