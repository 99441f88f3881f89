"""Has the model condense the part of a conversation that no longer fits its window."""

from collections.abc import Sequence

from thinkact.core.codec import to_text
from thinkact.core.messages import Assistant, Message, Observation, User
from thinkact.models.base import Request
from thinkact.runtime import sizes
from thinkact.runtime.prompts import PlainPrompt
from thinkact.runtime.run import Run

PROMPT = """\
An assistant is working on this task: {task}

Below are its notes so far, and then what has happened since. Summarise both as new notes of at \
most {words} words. Keep every name, id, number and finding that the task may need, and say which \
actions were already taken.

Notes: {notes}

{events}"""


async def summarise(
    run: Run, task: User, notes: str, messages: Sequence[Message], tokens: int
) -> str:
    """New notes from the old ones and about `tokens` of messages."""
    events = "\n".join(map(_as_line, messages))
    prompt = PROMPT.format(
        task=sizes.abridged(task.content, tokens),
        words=min(tokens // 10, 600),
        notes=notes or "none yet",
        events=sizes.abridged(events, int(tokens * 1.5 * sizes.BYTES_PER_TOKEN)),
    )
    reply = await run.reply(PlainPrompt(Request([User(prompt)])))
    return sizes.head(reply.content.strip() or f"{notes}\n{events}", tokens)


def _as_line(message: Message) -> str:
    match message:
        case Observation():
            return f"Result of {message.tool}: {message.content}"
        case Assistant(calls=calls) if calls:
            return "\n".join(f"Called {call.name}({to_text(call.args)})" for call in calls)
    return f"{message.role.title()}: {message.content}"
