"""A run's work as plain text, for the reasoning pane of a chat front end."""

from thinkact.core.codec import to_text
from thinkact.core.events import (
    Event,
    ModelCalled,
    ModelReplied,
    ModelRetried,
    Notice,
    RunEnded,
    ThoughtDelta,
    ToolCalled,
    ToolFinished,
)

SHOWN = 2000


class Narrator:
    """Tells everything but the answer. A reply that may be it is held until that is known."""

    def __init__(self) -> None:
        self._held = ""
        self._thinking: str | None = None
        """The one call whose thought is told as it comes. Parallel ones would interleave."""
        self._passed_over: set[str] = set()

    def tell(self, event: Event) -> str:
        match event:
            case ThoughtDelta(text=text, path=path):
                if self._thinking in (None, path) and path not in self._passed_over:
                    self._thinking = path
                    return text
                self._passed_over.add(path)
            case ModelReplied(message=reply):
                lines = self._end_thought(event.path) or _line(reply.reasoning)
                if reply.calls or reply.problem:
                    rejected = reply.problem and f"{reply.written}\n({reply.problem})"
                    return lines + _line(reply.content) + _line(rejected)
                lines, self._held = self._release() + lines, reply.content
                return lines
            case ModelRetried(reason=reason):
                return self._end_thought(event.path) + _line(f"(Trying again: {reason})")
            case ModelCalled():
                return self._release()
            case ToolCalled(call=call):
                return self._release() + _line(f"Action: {call.name}({_cut(to_text(call.args))})")
            case ToolFinished(message=observation):
                return self._release() + _line(f"Observation: {_cut(observation.content)}")
            case Notice(text=text):
                return _line(f"({text})")
            case RunEnded(answer=answer) if str(answer).strip() != self._held.strip():
                return self._release()
        return ""

    def _end_thought(self, path: str) -> str:
        if self._thinking != path:
            return ""
        self._thinking = None
        return "\n\n"

    def _release(self) -> str:
        held, self._held = self._held, ""
        return _line(held)


def _line(text: str) -> str:
    return f"{text.strip()}\n\n" if text.strip() else ""


def _cut(text: str) -> str:
    return text if len(text) <= SHOWN else f"{text[:SHOWN]}…"
