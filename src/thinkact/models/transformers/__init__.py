"""A model that runs in this process, on Hugging Face Transformers."""

import asyncio
import json
import os
import threading
from collections.abc import Callable
from typing import Any, ClassVar, Unpack

from thinkact.core.codec import Json, dumps
from thinkact.core.errors import ModelError, Overflow, ToolsRefused
from thinkact.core.extras import require
from thinkact.core.messages import Assistant
from thinkact.core.usage import Price, Tokens
from thinkact.models.base import SMALL_UP_TO, Listener, Model, ModelOptions, Reply, Request
from thinkact.models.openai_chat.writer import ALTERNATE, NO_SYSTEM, ChatWriter
from thinkact.models.quirks import Quirks
from thinkact.models.transformers.engine import EXTRA, Engine, Settings, loaded
from thinkact.models.transformers.text import StoppedText

MAX_TOKENS = 1024


class Transformers(Model):
    """`name` is `org/repo` or a folder. `extra` goes to `generate`.

    Unset, `device` is the accelerator if there is one.
    """

    provider: ClassVar[str] = "transformers"
    _engine: Engine

    def __init__(
        self,
        name: str | os.PathLike[str],
        *,
        device: str | None = None,
        dtype: str = "auto",
        **options: Unpack[ModelOptions],
    ) -> None:
        options.setdefault("price", Price(0, 0))
        super().__init__(os.fspath(name), **options)
        self.learned.refuses_tools = True  # no server is there to read each family's calls
        self._settings = Settings(self.name, device, dtype)

    async def prepare(self) -> None:
        self._engine = await asyncio.wrap_future(loaded(self._settings))
        self.learned.window = self._engine.window
        self.learned.small = self._engine.parameters <= SMALL_UP_TO

    async def reply(self, request: Request, listener: Listener | None = None) -> Reply:
        if request.tools:
            raise ToolsRefused(f"{self} makes no native tool calls. Use protocol='text'.")
        await self.prepare()
        if not self._engine.sees:
            request = request.without_images(self)
        loop, over = asyncio.get_running_loop(), threading.Event()

        def tell(piece: str) -> None:
            if listener and not over.is_set():
                listener("text", piece)

        text = StoppedText(request.stop, lambda piece: loop.call_soon_threadsafe(tell, piece))
        try:
            work = self._engine.turns.submit(self._write, request, text, over.is_set)
            return await asyncio.wrap_future(work)
        except (RuntimeError, ValueError, OSError) as error:
            raise ModelError(f"{self} failed: {error}") from error
        finally:
            over.set()

    def _write(self, request: Request, text: StoppedText, cancelled: Callable[[], bool]) -> Reply:
        prompt = self._prompt(request)
        read = prompt["input_ids"].shape[1]
        if read >= self.window:
            too_long = f"{read} tokens do not fit the {self.window}-token window of {self}."
            raise Overflow(too_long, self.window)
        most = self.options.get("max_tokens") or request.max_tokens or MAX_TOKENS
        options = {"max_new_tokens": min(most, self.window - read)} | self._sampling(request)
        if "seed" in self.options:
            self._engine.torch.manual_seed(self.options["seed"])

        def hear(piece: str) -> bool:
            text.add(piece)
            return text.stopped or cancelled()

        written, reused = self._engine.generate(prompt, options, hear)
        cut_off = written >= options["max_new_tokens"] and not text.stopped
        return Reply(Assistant(text.finish()), Tokens(read, written, reused), cut_off)

    def _sampling(self, request: Request) -> Json:
        options: Json = {"do_sample": False}
        if temperature := self.options.get("temperature", request.temperature):
            options = {"do_sample": True, "temperature": float(temperature)}
            options |= {"top_p": self.options["top_p"]} if "top_p" in self.options else {}
        return options | self.options.get("extra", {})

    def _prompt(self, request: Request) -> Any:
        """Some chat templates refuse a system message, or two turns of one role."""
        for quirks in Quirks(), Quirks({NO_SYSTEM, ALTERNATE}):
            try:
                return self._engine.encode(
                    self._messages(request, quirks), may_think=not self.small
                )
            except require("jinja2", EXTRA).TemplateError as error:
                refusal = str(error)
        raise ModelError(f"The chat template of {self} refuses this conversation: {refusal}")

    def _messages(self, request: Request, quirks: Quirks) -> list[Json]:
        written = dumps(ChatWriter(str(self), quirks).messages(request.messages, True))
        messages: list[Json] = json.loads(self._engine.control_tokens.broken_up(written))
        if self._engine.sees:
            for message in messages:
                message["content"] = _parts(message["content"])
        return messages


def _parts(content: str | list[Json] | None) -> list[Json]:
    if not isinstance(content, list):
        return [{"type": "text", "text": content or ""}]
    return [_image(part["image_url"]["url"]) if "image_url" in part else part for part in content]


def _image(url: str) -> Json:
    if not url.startswith("data:image/"):  # Transformers would open any address or path
        raise ModelError("A Transformers model takes Image.from_file or Image.from_bytes, no URL.")
    return {"type": "image", "url": url}
