"""The part of a JSON Schema that Anthropic can enforce. The answer is checked against all of it."""

from typing import Any

from thinkact.core.codec import Json

_KEPT = {"type", "description", "enum", "const", "required"}


class _Open(Exception):
    """The schema allows values that it does not spell out, which closing it would forbid."""


def enforceable(schema: Json) -> Json | None:
    try:
        return _closed(schema)
    except _Open:
        return None


def _closed(schema: Any) -> Json:
    if not isinstance(schema, dict):
        raise _Open
    closed = {key: value for key, value in schema.items() if key in _KEPT}
    if options := schema.get("anyOf") or schema.get("oneOf"):
        closed["anyOf"] = list(map(_closed, options))
    elif schema.get("type") == "array":
        closed["items"] = _closed(None if "prefixItems" in schema else schema.get("items"))
    elif schema.get("type") == "object":
        if not schema.get("properties") or schema.get("additionalProperties"):
            raise _Open
        closed["properties"] = {name: _closed(one) for name, one in schema["properties"].items()}
        closed["additionalProperties"] = False
    elif not closed.keys() & {"type", "enum", "const"}:
        raise _Open
    return closed
