"""Hugging Face's router to its inference providers, which speaks Chat Completions."""

from typing import ClassVar

from thinkact.core.codec import Json
from thinkact.models.base import Request
from thinkact.models.openai_chat import OpenAIChat
from thinkact.models.quirks import Quirks


class HuggingFace(OpenAIChat):
    """`name` is `org/model`, and may end in a provider or a policy: `org/model:cheapest`."""

    provider: ClassVar[str] = "hf"
    default_url: ClassVar[str] = "https://router.huggingface.co/v1"
    url_variables: ClassVar[tuple[str, ...]] = ("THINKACT_HF_URL",)
    key_variable: ClassVar[str] = "HF_TOKEN"

    def fields(self, request: Request, streamed: bool, quirks: Quirks) -> Json:
        if self.on_own_host:  # unlike OpenAI's, it documents only `max_tokens`
            quirks = quirks.plus("no max_completion_tokens")
        return super().fields(request, streamed, quirks)
