"""Any provider that LiteLLM knows. It speaks Chat Completions, so only the sending differs."""

import asyncio
import functools
import json
import os
import warnings
from typing import Any, ClassVar

from thinkact.core.codec import Json
from thinkact.core.extras import require
from thinkact.models.base import Listener
from thinkact.models.faults import Fault
from thinkact.models.openai_chat import OpenAIChat
from thinkact.models.reading import Reader

_READ_ONLY_WARNING = r"Items? .* the `ReadOnly` qualifier"  # pydantic, about LiteLLM's own types

_KEY_VARIABLES = {  # where it is not the provider's name and _API_KEY
    "bedrock": "AWS_SECRET_ACCESS_KEY",
    "huggingface": "HF_TOKEN",
    "vertex_ai": "GOOGLE_APPLICATION_CREDENTIALS",
}


class LiteLLM(OpenAIChat):
    """`name` is LiteLLM's, such as `groq/llama-3.3-70b-versatile`. `extra` goes to its call."""

    provider: ClassVar[str] = "litellm"
    default_url: ClassVar[str] = "https://litellm.invalid"  # never used: LiteLLM knows the address
    url_variables: ClassVar[tuple[str, ...]] = ()

    _litellm: Any = None

    @property
    def on_own_host(self) -> bool:
        return False

    @property
    def key_variable(self) -> str:  # type: ignore[override]
        service = self.name.partition("/")[0] if "/" in self.name else self._service
        return _KEY_VARIABLES.get(service, f"{service.upper()}_API_KEY")

    @property
    def _service(self) -> str:
        listed = self._litellm.model_cost.get(self.name, {}) if self._litellm else {}
        return str(listed.get("litellm_provider", "openai")).partition("-")[0]

    async def prepare(self) -> None:
        if not self._litellm:
            self._litellm = await asyncio.to_thread(_imported)  # it takes seconds

    async def _post(self, body: bytes, reader: Reader, listener: Listener | None) -> None:
        await self.prepare()
        try:
            async with asyncio.timeout(self.timeout) as deadline:
                await self._read(self._connection | json.loads(body), reader, listener, deadline)
        except TimeoutError:
            if not reader.complete:
                raise self._silence(reader) from None
        except require("openai", "litellm").OpenAIError as error:  # the base of LiteLLM's errors
            raise _fault(error) from None

    async def _read(
        self, arguments: Json, reader: Reader, listener: Listener | None, deadline: asyncio.Timeout
    ) -> None:
        response = await self._litellm.acompletion(**arguments)
        if not arguments.get("stream"):
            reader.read_whole(response.model_dump(warnings=False))
            reader.complete = True
            return reader.tell(listener)
        try:
            async for chunk in response:
                before = reader.progress
                reader.read_event(chunk.model_dump(warnings=False))
                reader.tell(listener)
                if reader.progress > before:
                    deadline.reschedule(asyncio.get_running_loop().time() + self.stall_seconds)
        finally:
            await response.aclose()
        # For a stream that just ends, LiteLLM may make up the reason "stop".
        reader.complete &= bool(
            response.received_finish_reason or response.intermittent_finish_reason
        )
        return None

    @property
    def _connection(self) -> Json:
        return {
            "base_url": None if self.base_url == self.default_url else self.base_url,
            "api_key": self.api_key,
            "extra_headers": self.headers or None,
            "timeout": self.timeout,
            "num_retries": 0,  # the runtime retries, and records that it did
            "max_retries": 0,
        }

    def _report(self, event: str) -> str:
        return f"{self} {self._quote(event)}"


@functools.cache
def _imported() -> Any:
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")  # else it downloads a price list
    warnings.filterwarnings("ignore", _READ_ONLY_WARNING)
    litellm = require("litellm", "litellm")
    litellm.suppress_debug_info = True  # else it prints advice with each error
    return litellm


def _fault(error: Any) -> Fault:
    response = getattr(error, "response", None)
    headers = getattr(error, "litellm_response_headers", None) or getattr(response, "headers", None)
    body = {"message": str(error), "sent": getattr(error, "body", None)}
    return Fault(body, getattr(error, "status_code", None), headers)
