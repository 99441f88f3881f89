"""JSON Schema, made short for a model to read."""

from typing import TYPE_CHECKING, Any

from thinkact.core.codec import Json, to_text

if TYPE_CHECKING:
    from pydantic_core import ValidationError

_NOISE = {"title", "$defs", "definitions", "$schema", "discriminator"}
_DATA = {"default", "enum", "const", "examples"}  # these hold values, not schemas
_ERRORS_SHOWN = 8


def simplify(schema: Json) -> Json:
    """Inlines references, which several servers refuse, and drops what only costs tokens."""

    def walk(node: Any, inside: frozenset[str]) -> Any:
        if isinstance(node, list):
            return [walk(item, inside) for item in node]
        if not isinstance(node, dict):
            return node
        if isinstance(reference := node.get("$ref"), str):
            rest = {key: value for key, value in node.items() if key != "$ref"}
            if reference in inside:  # a type that contains itself
                return {"type": "object"} | rest
            target = schema
            for part in reference.split("/")[1:]:
                target = target.get(part, {})
            return walk(target | rest, inside | {reference})
        simple = {}
        for key, value in node.items():
            if key == "properties":
                simple[key] = {name: walk(entry, inside) for name, entry in value.items()}
            elif key not in _NOISE and (key, value) != ("additionalProperties", False):
                simple[key] = value if key in _DATA else walk(value, inside)
        return simple

    simplified: Json = walk(schema, frozenset())
    return simplified


def json_types(schema: Any) -> set[str]:
    """The JSON types that a schema allows. Empty if it does not say."""
    if not isinstance(schema, dict):
        return set()
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return set().union(*map(json_types, options))
    declared = schema.get("type", [])
    return {declared} if isinstance(declared, str) else set(declared)


def type_name(schema: Any) -> str:
    """A schema as a Python annotation, such as `list[int]` or `"asc" | "desc"`."""
    if not isinstance(schema, dict):
        return "any"
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return " | ".join(map(type_name, options))
    if "enum" in schema or "const" in schema:
        return " | ".join(map(to_text, schema.get("enum") or [schema.get("const")]))
    if schema.get("items"):
        return f"list[{type_name(schema['items'])}]"
    if properties := schema.get("properties"):
        return f"{{{', '.join(f'{to_text(k)}: {type_name(v)}' for k, v in properties.items())}}}"
    if schema.get("format") == "date":
        return "YYYY-MM-DD"
    names = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
    names |= {"array": "list", "object": "dict", "null": "None"}
    return " | ".join(names.get(kind, kind) for kind in sorted(json_types(schema))) or "any"


def describe_errors(error: "ValidationError") -> str:
    """Says what is wrong with each value, in a form that a model can act on."""
    faults = []
    for fault in error.errors(include_url=False)[:_ERRORS_SHOWN]:
        where = ".".join(map(str, fault["loc"])) or "the value"
        if fault["type"] == "missing":
            faults.append(f"{where} is required but missing")
        elif fault["type"] == "extra_forbidden":
            faults.append(f"{where} is not a parameter")
        else:
            faults.append(f"{where}: {fault['msg']}, but got {fault['input']!r:.80}")
    return "; ".join(faults)
