"""A run's events, for a person at a terminal."""

import re
import textwrap
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from thinkact.core import events
from thinkact.core.codec import Json, to_text

SHOWN_CHARACTERS = 1200
SHOWN_LINES = 16
_PREVIEW_CHARACTERS = 400
_LABEL_WIDTH = 32
# Controls and direction overrides, with which text could move the cursor or disguise itself.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Shows escape sequences as text."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def spelt(tool: str, args: Json) -> str:
    """A call, with code and other long text on lines of its own."""
    parts = [
        f'{name}="""\n{value}\n"""' if isinstance(value, str) and "\n" in value
        else f"{name}={to_text(value)}"
        for name, value in args.items()
    ]  # fmt: skip
    return f"{tool}({', '.join(parts)})"


class Trace:
    """Prints each thought, action and observation. On a terminal it previews the step under way."""

    def __init__(self, console: Console | None = None, *, recorded: bool = False) -> None:
        """A `recorded` run is printed in full, and with no preview."""
        self._console = console or Console(stderr=True)
        self._recorded = recorded
        self._steps = 0
        self._branches: dict[str, str] = {}
        self._preview = ""
        self._spinner = Spinner("dots", style="dim")
        self._live: Live | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_preview()

    def __call__(self, event: events.Event) -> None:
        if isinstance(event, events.TextDelta | events.ThoughtDelta):
            self._preview = (self._preview + event.text)[-_PREVIEW_CHARACTERS:]
            self._spinner.text = Text(" ".join(printable(self._preview).split()), "dim")
            return
        self._stop_preview()
        self._print_row(event)
        live = self._console.is_interactive and not self._recorded
        if live and isinstance(event, events.ModelCalled):
            self._preview, self._spinner.text = "", Text()
            self._live = Live(self._spinner, console=self._console, transient=True)
            self._live.start()

    def _print_row(self, event: events.Event) -> None:
        match event:
            case events.BranchStarted(label=label):
                self._branches[event.path] = textwrap.shorten(
                    label, _LABEL_WIDTH, placeholder="..."
                )
            case events.ModelReplied(message=message, charge=charge):
                self._steps += 1
                tokens = charge.tokens
                cached = f" ({tokens.cached} cached)" if tokens.cached else ""
                usage = f"{tokens.input} tokens in{cached}, {tokens.output} out"
                self._line(event, f"Step {self._steps}", "bold", f"{event.seconds:.1f} s, {usage}")
                self._line(event, "Thought", "cyan", message.thought)
                if message.problem:
                    self._line(event, "Wrote", "dim", message.written or message.content)
                    self._line(event, "Sent back", "red", message.problem)
                elif not message.calls:
                    self._line(event, "Reply", "green", message.content)
            case events.ToolCalled(call=call):
                self._line(event, "Action", "yellow", spelt(call.name, call.args))
            case events.ToolFinished(message=message):
                text = message.content + " [image]" * len(message.images)
                self._line(
                    event, "Observation", "magenta" if message.ok else "red", text or "(empty)"
                )
            case events.ModelRetried(reason=reason, wait=wait):
                self._line(
                    event, "Retry", "red", reason + (f" Waiting {wait:.1f} s." if wait else "")
                )
            case events.ApprovalNeeded(tool=tool, reason=reason):
                why = "needs approval" if reason == "approval" else "was interrupted"
                self._line(event, "Waiting", "red", f"Call {event.path} to {tool} {why}.")
            case events.Decided(verdict=verdict):
                self._line(event, "Decided", "blue", f"Call {event.path}: {verdict}.")
            case events.Notice(text=text):
                self._line(event, "Note", "blue", text)

    def _line(self, event: events.Event, label: str, style: str, text: str) -> None:
        if not text:
            return
        parts = event.path.split(".")
        ancestors = (".".join(parts[:depth]) for depth in range(1, len(parts)))
        names = [self._branches[path] for path in ancestors if path in self._branches]
        indent = "  " * len(names)
        who = f"[{printable(' > '.join(names))}] " if names else ""
        body = printable(text if self._recorded else _abridged(text)).replace("\n", f"\n{indent}  ")
        line = Text.assemble(indent, (who, "dim"), (f"{label}: ", style), body)
        self._console.print(line, soft_wrap=True)

    def _stop_preview(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None


def _abridged(text: str) -> str:
    start = "\n".join(text[:SHOWN_CHARACTERS].split("\n")[:SHOWN_LINES])
    return text if start == text else f"{start} ... [{len(text) - len(start)} more characters]"
