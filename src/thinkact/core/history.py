"""Reads the conversations that users hand in: our messages or LangChain's, dicts, or pairs."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from thinkact.core.codec import well_formed
from thinkact.core.errors import UsageError
from thinkact.core.messages import Assistant, Call, Image, Message, Observation, System, User

MessageLike = Message | Mapping[str, Any] | tuple[str, str]
Task = str | Sequence[str | Image]

_ROLE_ALIASES = {"human": "user", "ai": "assistant", "developer": "system"}
_NO_RESULT = "The run stopped before this call gave a result."


@dataclass(frozen=True)
class Instructions:
    """Messages placed around the conversation: `before` its history, and `after` the task."""

    before: Sequence[MessageLike | str] = ()
    after: Sequence[MessageLike | str] = ()


def read_task(task: Task) -> User:
    parts = [task] if isinstance(task, str) else task
    if not isinstance(parts, Sequence) or not all(isinstance(p, str | Image) for p in parts):
        raise UsageError(f"A task is text, or a list of text and Image, not {task!r:.80}.")
    text = "\n".join(part for part in parts if isinstance(part, str))
    images = tuple(part for part in parts if isinstance(part, Image))
    if not text.strip() and not images:
        raise UsageError("The task is empty. Say what the agent should do.")
    return User(well_formed(text), images)


def read_messages(
    items: Iterable[MessageLike | str], text_as: type[System | User] = User
) -> list[Message]:
    messages: list[Message] = []
    for number, item in enumerate(items, 1):
        try:
            messages.append(text_as(item) if isinstance(item, str) else _read_message(item))
        except (ValueError, TypeError, KeyError) as error:
            raise UsageError(
                f"Message {number} cannot be read ({error}). Pass `result.messages`, "
                'dicts such as {"role": "user", "content": "Hi"}, or (role, text) pairs.'
            ) from error
    return messages


def with_every_result(
    messages: Sequence[Message], known: Mapping[str, Observation] = {}
) -> list[Message]:
    """Providers refuse a call that has no result, and a stopped run leaves such calls behind."""
    whole: list[Message] = []
    waiting: dict[str, Call] = {}

    def settle() -> None:
        whole.extend(
            known.get(call.id) or Observation(_NO_RESULT, call.name, call.id, "unknown")
            for call in waiting.values()
        )
        waiting.clear()

    for message in messages:
        if isinstance(message, Observation):
            waiting.pop(message.call_id, None)
        elif waiting:
            settle()
        if isinstance(message, Assistant):
            waiting.update((call.id, call) for call in message.calls)
        whole.append(message)
    settle()
    return whole


def _read_message(item: MessageLike) -> Message:
    if isinstance(item, Message):
        return item
    langchain = sys.modules.get("langchain_core.messages")  # loaded if the item is one of theirs
    if langchain and isinstance(item, langchain.BaseMessage):
        [item] = langchain.convert_to_openai_messages([item])
    fields = dict(
        item if isinstance(item, Mapping) else zip(("role", "content"), item, strict=True)
    )
    role = str(fields["role"]).lower()
    fields["role"] = _ROLE_ALIASES.get(role, role)
    message: Message = msgspec.convert(fields | _from_chat_completions(fields), Message)
    return message


def _from_chat_completions(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Our names for the fields that OpenAI's format spells differently."""
    content = fields.get("content") or ""
    ours: dict[str, Any] = {"content": content}
    if isinstance(content, list):
        ours["content"] = "\n".join(part["text"] for part in content if "text" in part)
        ours["images"] = [part["image_url"] for part in content if "image_url" in part]
    if "tool_call_id" in fields:
        ours["call_id"] = fields["tool_call_id"]
    if fields.get("tool_calls"):
        ours["calls"] = [
            {
                "id": call["id"],
                "name": call["function"]["name"],
                "args": json.loads(call["function"]["arguments"] or "{}"),
            }
            for call in fields["tool_calls"]
        ]
    return ours
