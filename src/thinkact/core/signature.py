"""A tool's parameters: the schema that the model reads, and the check on what it sends."""

import contextlib
import functools
import inspect
import json
import typing
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

import docstring_parser
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.fields import FieldInfo

from thinkact.core.codec import Json, dumps
from thinkact.core.context import is_context
from thinkact.core.errors import ToolError
from thinkact.core.schema import describe_errors, json_types, simplify

_Parameter = inspect.Parameter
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
            fields = {
                name: _field(parameter, notes.get(name))
                for name, parameter in parameters.items()
                if name != self.context
                and name not in fixed
                and parameter.kind not in (_Parameter.VAR_POSITIONAL, _Parameter.VAR_KEYWORD)
            }
            takes_more = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        else:
            fields = _fields_of_schema(schema)
            takes_more = bool(schema.get("additionalProperties", "properties" not in schema))
        # Numbered fields with aliases, since a parameter may be called `schema` or `_id`.
        self._names = {f"p{number}": name for number, name in enumerate(fields)}
        self._fields = fields
        self._takes_more = takes_more
        self._has_defaults = schema is None
        self.schema: Json = simplify(schema or self._model.model_json_schema()) | {"type": "object"}
        self.schema.setdefault("properties", {})

    @functools.cached_property
    def _model(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            key: Annotated[self._fields[name], Field(alias=name)]
            for key, name in self._names.items()
        }
        extra: Literal["allow", "forbid"] = "allow" if self._takes_more else "forbid"
        config = ConfigDict(extra=extra, coerce_numbers_to_str=True)
        return create_model("Arguments", __config__=config, **fields)

    def check(self, args: Json) -> tuple[Json, Json]:
        """The arguments as Python values with defaults, and as the JSON that they came to."""
        try:
            checked = self._model.model_validate_json(dumps(self._tidied(args)))
        except ValidationError as error:
            raise ToolError(describe_errors(error)) from None
        given = checked.model_fields_set
        values = {
            name: getattr(checked, key)
            for key, name in self._names.items()
            if self._has_defaults or key in given
        }
        plain = checked.model_dump(mode="json", by_alias=True, exclude_unset=True, warnings=False)
        return values | (checked.model_extra or {}), plain

    def bind(self, function: Callable[..., Any], values: Json) -> Callable[[], Any]:
        named = {name: value for name, value in values.items() if name not in self._positional}
        return functools.partial(function, *(values[name] for name in self._positional), **named)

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


def _field(parameter: _Parameter, description: str | None) -> Any:
    annotation = Any if parameter.annotation is _Parameter.empty else parameter.annotation
    for extra in getattr(annotation, "__metadata__", ()):
        if isinstance(extra, str):
            description = extra
    if description:
        annotation = Annotated[annotation, Field(description=description)]
    if isinstance(parameter.default, FieldInfo):
        return Annotated[annotation, parameter.default]
    if parameter.default is _Parameter.empty:
        return annotation
    return Annotated[annotation, Field(default=parameter.default)]


def _fields_of_schema(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Checks the top level only. Whoever published the schema checks the rest."""
    fields: dict[str, Any] = {}
    for name, entry in schema.get("properties", {}).items():
        kinds = [_PYTHON_TYPES.get(kind, Any) for kind in sorted(json_types(entry))]
        annotation: Any = typing.Union[tuple(kinds)] if kinds else Any  # noqa: UP007
        if kinds == [str] and entry.get("enum"):
            annotation = Literal[tuple(entry["enum"])]
        required = name in schema.get("required", ())
        fields[name] = annotation if required else Annotated[annotation, Field(default=None)]
    return fields
