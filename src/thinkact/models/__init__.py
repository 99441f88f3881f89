"""The models. A class takes what a model string cannot: a base URL, a key, sampling options."""

from typing import TYPE_CHECKING

from thinkact.core.extras import on_first_use
from thinkact.core.usage import Price
from thinkact.models.base import Model, Reply, Request

if TYPE_CHECKING:
    from thinkact.models.anthropic import Anthropic
    from thinkact.models.hf import HuggingFace
    from thinkact.models.litellm import LiteLLM
    from thinkact.models.local import Local
    from thinkact.models.ollama import Ollama
    from thinkact.models.openai_chat import OpenAIChat
    from thinkact.models.openai_responses import OpenAIResponses
    from thinkact.models.transformers import Transformers

__all__ = [
    "Anthropic",
    "HuggingFace",
    "LiteLLM",
    "Local",
    "Model",
    "Ollama",
    "OpenAIChat",
    "OpenAIResponses",
    "Price",
    "Reply",
    "Request",
    "Transformers",
]

_MODULES = {
    "Anthropic": "anthropic",
    "Local": "local",
    "OpenAIChat": "openai_chat",
    "OpenAIResponses": "openai_responses",
    "HuggingFace": "hf",
    "LiteLLM": "litellm",
    "Ollama": "ollama",
    "Transformers": "transformers",
}

__getattr__ = on_first_use(__name__, _MODULES)
