"""A conversation, in one form for every provider and protocol."""

import base64
import json
import mimetypes
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from msgspec import Struct

from thinkact.core.codec import Json, to_text


class Image(Struct, frozen=True):
    """A picture, as a `data:` URL or a web address that the provider fetches."""

    url: str

    @classmethod
    def from_bytes(cls, data: bytes, media_type: str = "image/png") -> Self:
        return cls(f"data:{media_type};base64,{base64.b64encode(data).decode()}")

    @classmethod
    def from_file(cls, path: str | PathLike[str]) -> Self:
        return cls.from_bytes(Path(path).read_bytes(), mimetypes.guess_type(path)[0] or "image/png")

    @property
    def inline(self) -> tuple[str, str] | None:
        """The media type and the base64 text, unless this is a web address."""
        if not self.url.startswith("data:"):
            return None
        media_type, _, data = self.url.removeprefix("data:").partition(";base64,")
        return media_type, data


class Call(Struct, frozen=True, omit_defaults=True, gc=False):
    """A model's request to use a tool."""

    name: str
    args: Json = {}
    id: str = ""
    problem: str = ""
    """Why the call must not run, such as arguments that were cut off. The model reads this."""

    def spelt(self, show: Callable[[Any], str] = to_text) -> str:
        """Such as `add(a=1, b=2)`."""
        arguments = (f"{name}={show(value)}" for name, value in self.args.items())
        return f"{self.name}({', '.join(arguments)})"


class _Message(Struct, frozen=True, omit_defaults=True, gc=False, tag_field="role"):
    role: ClassVar[str]
    content: str = ""


class System(_Message, frozen=True, tag="system"):
    role: ClassVar[str] = "system"


class User(_Message, frozen=True, tag="user"):
    role: ClassVar[str] = "user"
    images: tuple[Image, ...] = ()


class Assistant(_Message, frozen=True, tag="assistant"):
    """A model's reply: calls to make, or else an answer in `content`, or else a `problem`."""

    role: ClassVar[str] = "assistant"
    calls: tuple[Call, ...] = ()
    reasoning: str = ""
    problem: str = ""
    """Why the reply is neither calls nor an answer. The model reads this and tries again."""
    written: str = ""
    """The reply in the model's own spelling, where a protocol read it out of text."""
    native: Json | None = None
    """What one provider wants back untouched, such as signed reasoning. Its adapter owns it."""

    @property
    def thought(self) -> str:
        remark = self.content if self.calls else ""
        return "\n".join(part.strip() for part in (self.reasoning, remark) if part.strip())


Outcome = Literal["ok", "error", "refused", "unknown"]


class Observation(_Message, frozen=True, tag="tool"):
    """What came of a call. `unknown` means that it may or may not have had its effect."""

    role: ClassVar[str] = "tool"
    tool: str = ""
    call_id: str = ""
    outcome: Outcome = "ok"
    structured: bool = False
    """Whether `content` is JSON."""
    images: tuple[Image, ...] = ()
    final: bool = False
    """Whether this is the agent's answer, so that the model need not be asked again."""
    remark: str = ""
    """A word from the runtime, which the model reads after the content."""

    @property
    def ok(self) -> bool:
        return self.outcome == "ok"

    @property
    def value(self) -> Any:
        return json.loads(self.content) if self.structured else self.content


Message = System | User | Assistant | Observation
