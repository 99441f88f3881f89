"""Actions as the API's own tool calls."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import structs

from thinkact.core.messages import Assistant, Message, System, User
from thinkact.models.base import Reply, Request
from thinkact.protocols.base import BEST_EFFORT, Protocol, Scene
from thinkact.protocols.reader import leaked_calls
from thinkact.runtime.prompts import CUT_OFF, EMPTY, unreadable

THINK_FIRST = "Before each tool call, say in one sentence what you know and why you make the call."
CALL_CUT_OFF = "This call was cut off by the output limit, and was not run. Send a shorter one."


@dataclass(frozen=True)
class NativeProtocol(Protocol):
    name = "native"

    ask_for_thought: bool = False
    """Asks the model to write a thought before each call, for models that otherwise would not."""

    def request(self, scene: Scene) -> Request:
        opening = scene.remembered("system", scene.instructions, lambda: self._system(scene))
        specs = scene.remembered(
            "specs", scene.offered, lambda: tuple(map(scene.tools.spec, scene.offered))
        )
        messages = [*opening, *scene.before, *scene.history, scene.task, *scene.after]
        messages += scene.rendered("native turns", scene.turns, _with_feedback)
        if scene.closing:
            messages.append(User(BEST_EFFORT))
        return Request(
            messages,
            specs,
            "none" if scene.closing and specs else "auto",
            temperature=scene.temperature,
            memo=scene.memo,
        )

    def read(self, reply: Reply, scene: Scene) -> Assistant:
        message = reply.message
        if message.problem:
            return unreadable(message, message.problem)
        if message.calls and reply.cut_off:
            # Servers close the JSON of a cut call, so even one that parses may lack its end.
            cut = structs.replace(message.calls[-1], args={}, problem=CALL_CUT_OFF)
            return structs.replace(message, calls=(*message.calls[:-1], cut))
        if message.calls:
            return message
        if reply.cut_off:
            return unreadable(message, CUT_OFF)
        if not message.content.strip():
            return unreadable(message, f"{EMPTY} Call a tool, or give your answer.")
        if leaked := leaked_calls(message.content, scene.tools):
            if leaked.problem:
                return unreadable(message, leaked.problem)
            return Assistant(calls=leaked.calls, reasoning=message.reasoning + leaked.reasoning)
        return message

    def _system(self, scene: Scene) -> list[Message]:
        text = f"{scene.instructions}\n\n{THINK_FIRST if self.ask_for_thought else ''}".strip()
        return [System(text)] if text else []


def _with_feedback(message: Message) -> Sequence[Message]:
    if isinstance(message, Assistant) and message.problem:
        return Assistant(message.written or "(no reply)"), User(message.problem)
    return (message,)
