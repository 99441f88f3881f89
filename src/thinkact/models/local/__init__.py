"""A model that runs on this machine, on an embedded llama.cpp."""

import math
import os
from pathlib import Path
from typing import ClassVar, Unpack

from thinkact.core.codec import Json
from thinkact.core.errors import Transient, UsageError
from thinkact.core.usage import Price
from thinkact.models.base import SMALL_UP_TO, Learned, Listener, ModelOptions, Reply, Request
from thinkact.models.control import ControlTokens
from thinkact.models.local.engine import Engine, Settings, running
from thinkact.models.local.prefixes import load_prefix
from thinkact.models.local.weights import DEFAULT
from thinkact.models.openai_chat import OpenAIChat
from thinkact.models.quirks import Quirks

WINDOW = 8192


class Local(OpenAIChat):
    """`name` is a GGUF file, a folder of safetensors, `org/repo` or `org/repo/file.gguf`.

    Unset, `threads` is the usable physical cores and `gpu_layers` is as many as fit.
    """

    provider: ClassVar[str] = "local"
    brief_reply: ClassVar[int] = 1024  # over a minute's writing on a CPU

    def __init__(
        self,
        name: str | os.PathLike[str] = DEFAULT,
        *,
        threads: int | None = None,
        gpu_layers: int | None = None,
        **options: Unpack[ModelOptions],
    ) -> None:
        options.setdefault("price", Price(0, 0))
        super().__init__(
            os.fspath(name),
            base_url="http://127.0.0.1",  # `prepare` learns the port and the key
            api_key="",
            headers={"connection": "close"},  # it closes them after a stream without saying so
            timeout=math.inf,  # a request may queue behind any number of others
            stall_seconds=math.inf,
            **options,
        )
        window = options.get("context_window") or WINDOW
        _check("context_window", window, 1, 2**24)
        _check("threads", threads, 1, 512)
        _check("gpu_layers", gpu_layers, 0, 2**16)
        self.learned = Learned(window=window, small=True)
        self._settings = Settings(_located(self.name), window, threads, gpu_layers)
        self._engine: Engine | None = None

    @property
    def on_llama_cpp(self) -> bool:
        return True

    @property
    def _is_brief(self) -> bool:
        return True  # the engine has thinking off

    @property
    def proxy(self) -> None:
        return None

    async def prepare(self) -> None:
        if self._engine is None or self._engine.ended:
            engine = await running(self._settings)
            self.base_url, self.api_key = f"{engine.address}/v1", engine.key
            self.learned.window = min(self._settings.window, engine.header.window)
            self.learned.small = engine.header.parameters <= SMALL_UP_TO
            self._control_tokens = ControlTokens(engine.header.control_tokens)
            self._engine = engine

    async def reply(self, request: Request, listener: Listener | None = None) -> Reply:
        request = request.without_images(self)
        await self.prepare()
        engine = self._engine
        try:
            if engine and request.shared:
                await load_prefix(engine, request, super().reply)
            return await super().reply(request, listener)
        except Transient as error:
            if engine and await engine.has_died():
                raise Transient(f"The engine of {self} died.{engine.last_words}", 0) from error
            raise

    def settings(self, request: Request) -> Json:
        return {"temperature": 0} | super().settings(request)

    def body(self, request: Request, fields: Json, quirks: Quirks) -> bytes:
        """llama.cpp would read a control token in a message as such, so each is broken up."""
        return self._control_tokens.broken_up(super().body(request, fields, quirks))


def _located(name: str) -> str:
    """A path is fixed now, since the working directory may change before it is used."""
    path = os.path.expanduser(name)  # noqa: PTH111  (pathlib raises for an unknown user)
    return str(Path(path).resolve()) if name != DEFAULT and os.path.lexists(path) else name


def _check(option: str, value: object, least: int, most: int) -> None:
    if value is not None and not (type(value) is int and least <= value <= most):
        raise UsageError(f"{option} must be a whole number from {least} to {most}, not {value!r}.")
