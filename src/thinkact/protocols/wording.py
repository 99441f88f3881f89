"""The words of the text protocol. On a small model they decide how many tasks get solved."""

import re
from collections.abc import Mapping, Sequence

from thinkact.core.messages import Assistant, Message, User
from thinkact.core.tool import Tool
from thinkact.protocols.aids.roles import runs_python

RULES = """\
Answer the question, using tools to get facts and to compute. Work one step at a time.

To use a tool, reply:
Thought: what you have, what you need next, and which tool gives it
Action: tool_name(argument="value")

The result comes back as an Observation. As soon as the results answer the question, reply:
Thought: what the results show
Final Answer: the complete answer

Use only the listed tools. Never invent a value that a tool can give you."""

TOOL_LIST = "Tools:\n{tools}"
NEW_TOOL_LIST = "Those were examples. From now on, these are the only tools:"

FOLLOW_UP = (
    "The user may ask you to repeat or explain your last answer. "
    "That needs no tool: give it again as the Final Answer."
)

REMINDER = (
    'Reply with a Thought line, and then either `Action: tool_name(argument="value")` '
    "or `Final Answer: ...`."
)
CLOSING = "Start it with `Final Answer:`."

_TURN = re.compile(r"^(?=(?:Question|Observation|Thought|Action|Final Answer) ?\d*:)", re.MULTILINE)


def described(tool: Tool, notes: Mapping[str, str] | None = None) -> str:
    """`notes` has more to say of some parameters."""
    if runs_python(tool):
        return f"- {tool.name}: {' '.join(tool.summary.split())} Put the code in a block below it."
    lines = [f"- {tool.synopsis}: {' '.join(tool.summary.split())}".removesuffix(": ")]
    for name, entry in tool.schema["properties"].items():
        own = entry.get("description", "") if isinstance(entry, dict) else ""
        if about := f"{own} {(notes or {}).get(name, '')}".split():
            lines.append(f"    {name}: {' '.join(about)}")
    return "\n".join(lines)


def written(message: Assistant) -> str:
    """A reply that came by another protocol, as this one would have it."""
    lines = [f"Thought: {' '.join(message.thought.split())}"] if message.thought else []
    lines += [f"Action: {call.spelt()}" for call in message.calls]
    return "\n".join(lines if message.calls else [*lines, f"Final Answer: {message.content}"])


def as_turns(examples: Sequence[str]) -> list[Message]:
    """A transcript as chat turns, which small models copy far better than quoted text."""
    turns: list[tuple[type[User | Assistant], str]] = []
    for part in (part for example in examples for part in _TURN.split(example) if part.strip()):
        speaker = Assistant if part.startswith(("Thought", "Action", "Final Answer")) else User
        if turns and turns[-1][0] is speaker:
            part = turns.pop()[1] + part
        turns.append((speaker, part))
    return [speaker(text.strip()) for speaker, text in turns]
