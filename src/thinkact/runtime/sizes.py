"""Token counts estimated without a tokenizer, and text cut to fit them."""

import re
from collections.abc import Sequence

from thinkact.core.codec import dumps
from thinkact.core.messages import Assistant, Message, System
from thinkact.models.base import Model

BYTES_PER_TOKEN = 3.5
ALWAYS_FITS = 1500  # bytes of one result; below this the model's window need not be looked up
MAX_RESULT_BYTES = 96_000
_WORD = re.compile(r"\w+")
_IMAGE_TOKENS = 1000
_FRAMING_TOKENS = 5


def text_tokens(text: str) -> int:
    return int(byte_length(text) / BYTES_PER_TOKEN)


def message_tokens(message: Message) -> int:
    if isinstance(message, Assistant):
        calls = len(dumps(message.calls)) if message.calls else 0
        size = byte_length(message.written) or byte_length(message.content) + calls
        return _FRAMING_TOKENS + int(size / BYTES_PER_TOKEN)
    images = 0 if isinstance(message, System) else len(message.images)
    return _FRAMING_TOKENS + text_tokens(message.content) + images * _IMAGE_TOKENS


def was_truncated(messages: Sequence[Message], tokens_read: int) -> bool:
    """Whether a server says that it read fewer tokens than there are words."""
    words = sum(len(_WORD.findall(message.content)) for message in messages)
    return words > tokens_read * 1.2


def result_bytes(model: Model) -> int:
    """How much of one tool result the model is shown: an eighth of its window."""
    return max(ALWAYS_FITS, min(int(model.window / 8 * BYTES_PER_TOKEN), MAX_RESULT_BYTES))


def byte_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def head(text: str, size: int) -> str:
    """The longest start of `text` within `size` bytes."""
    return text[:size].encode(errors="replace")[:size].decode(errors="ignore")


def abridged(text: str, size: int) -> str:
    start = head(text, size)
    return (
        text if len(start) == len(text) else f"{start}\n[{len(text) - len(start)} more characters]"
    )
