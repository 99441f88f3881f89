"""The turn in which a small model is shown a tool's result."""

from thinkact.core.messages import Observation, User
from thinkact.protocols.aids.coach import COMPARE
from thinkact.protocols.aids.legible import legible, unseen
from thinkact.protocols.aids.roles import searches_text
from thinkact.protocols.base import Scene
from thinkact.protocols.loops import REPEATED

_RECENT = 12  # turns
_QUESTION_ECHO = 400  # characters; a longer task costs more to repeat than the reminder is worth


def as_turn(scene: Scene, result: Observation) -> User:
    text, task = _gist(scene, result) or "(empty)", scene.task.content
    # The model drifts to another question unless this one is the last thing it read.
    echo = f"\n\nQuestion: {task}" if len(task) <= _QUESTION_ECHO else ""
    return User(f"Observation: {text}{echo}", result.images)


def _gist(scene: Scene, result: Observation) -> str:
    text, tool, recent = result.content, scene.tools.find(result.tool), scene.turns[-_RECENT:]
    if text.endswith(REPEATED):  # reading the same again only costs time
        return REPEATED
    if result.structured or text.endswith(COMPARE):
        value, gap, remark = text.partition("\n\n")
        return f"{legible(value)}{gap}{remark}"
    if tool and searches_text(tool) and result in recent:
        return unseen(text, (turn.content for turn in recent[: recent.index(result)]))
    return text
