"""A tool's parameters: the schema that the model reads, and the check on what it sends."""

import contextlib
import functools
import inspect
import json
import typing
from collections.abc import Callable, Mapping
from typing import Any, Literal

import docstring_parser

from thinkact.core.codec import Json
from thinkact.core.context import is_context
from thinkact.core.schema import json_types, simplify
from thinkact.core.validation import REQUIRED, Parameter, Validation

_PYTHON_TYPES = {
    "string": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "array": list,
    "object": dict,
    "null": None,
}


class Signature:
    def __init__(self, function: Callable[..., Any], schema: Json | None = None) -> None:
        """Reads the parameters from `function`, unless a JSON `schema` gives them."""
        documented = function.func if isinstance(function, functools.partial) else function
        docstring = docstring_parser.parse(inspect.getdoc(documented) or "")
        self.summary = (docstring.description or "").strip()
        parameters = inspect.signature(function, eval_str=True).parameters
        fixed = function.keywords if isinstance(function, functools.partial) else {}
        self.context = next((name for name, p in parameters.items() if is_context(p)), None)
        self._positional = [name for name, p in parameters.items() if p.kind is p.POSITIONAL_ONLY]

        if schema is None:
            notes = {entry.arg_name: entry.description for entry in docstring.params}
            self._parameters = {
                name: _of_function(parameter, notes.get(name))
                for name, parameter in parameters.items()
                if name != self.context
                and name not in fixed
                and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
            }
            self._takes_more = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        else:
            self._parameters = _of_schema(schema)
            self._takes_more = bool(schema.get("additionalProperties", "properties" not in schema))
        self._has_defaults = schema is None
        self.schema: Json = simplify(schema or self._validation.json_schema()) | {"type": "object"}
        self.schema.setdefault("properties", {})

    @functools.cached_property
    def _validation(self) -> Validation:
        return Validation(self._parameters, takes_more=self._takes_more)

    def check(self, args: Json) -> tuple[Json, Json]:
        """The arguments as Python values with defaults, and as the JSON that they came to."""
        values, plain = self._validation.check(self._tidied(args))
        return values if self._has_defaults else {name: values[name] for name in plain}, plain

    def bind(self, function: Callable[..., Any], values: Json) -> Callable[[], Any]:
        named = dict(values)
        positional = list(map(named.pop, self._positional))
        return functools.partial(function, *positional, **named)

    def _tidied(self, args: Json) -> Json:
        """Forgives two habits of models: null for "leave it out", and JSON inside a string."""
        tidy: Json = {}
        properties = self.schema["properties"]
        for name, value in args.items():
            if (value is None or isinstance(value, str)) and name in properties:
                types = json_types(properties[name])
                if value is None and types and "null" not in types:
                    continue
                if value and "string" not in types and types & {"array", "object"}:
                    with contextlib.suppress(ValueError, RecursionError):
                        value = json.loads(value)
            tidy[name] = value
        return tidy


def _of_function(parameter: inspect.Parameter, description: str | None) -> Parameter:
    annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
    for extra in getattr(annotation, "__metadata__", ()):
        if isinstance(extra, str):
            description = extra
    return Parameter(annotation, parameter.default, description)


def _of_schema(schema: Mapping[str, Any]) -> dict[str, Parameter]:
    """Checks the top level only. Whoever published the schema checks the rest."""
    parameters = {}
    for name, entry in schema.get("properties", {}).items():
        kinds = [_PYTHON_TYPES.get(kind, Any) for kind in sorted(json_types(entry))]
        annotation: Any = typing.Union[tuple(kinds)] if kinds else Any  # noqa: UP007
        if kinds == [str] and entry.get("enum"):
            annotation = Literal[tuple(entry["enum"])]
        required = name in schema.get("required", ())
        parameters[name] = Parameter(annotation, REQUIRED if required else None)
    return parameters
