"""From a model string, such as "openai:gpt-4o-mini", to a model."""

from thinkact import models
from thinkact.core.errors import UsageError
from thinkact.models.base import Model

_CLASSES = {
    "local": "Local",
    "anthropic": "Anthropic",
    "openai": "OpenAIResponses",
    "openai-responses": "OpenAIResponses",
    "openai-chat": "OpenAIChat",
    "ollama": "Ollama",
    "hf": "HuggingFace",
    "transformers": "Transformers",
    "litellm": "LiteLLM",
}


def resolve_model(spec: str | Model) -> Model:
    if isinstance(spec, Model):
        return spec
    if spec == "local":
        return models.Local()
    prefix, _, name = spec.partition(":") if isinstance(spec, str) else ("", "", "")
    if prefix not in _CLASSES or not name.strip():
        forms = ", ".join(f"{prefix}:NAME" for prefix in _CLASSES)
        raise UsageError(f"{spec!r:.80} names no model. Write one of: local, {forms}.")
    model: Model = getattr(models, _CLASSES[prefix])(name.strip())
    if prefix == "openai" and isinstance(model, models.OpenAIResponses) and not model.on_own_host:
        return models.OpenAIChat(model.name)  # the API that every compatible server has
    return model
