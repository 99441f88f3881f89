"""Checks a tool's arguments against its parameters, and describes those as a JSON Schema.

pydantic takes longer to load than all of thinkact, so it is left out for as long as it has nothing
to do: while the parameters are scalars, and the arguments come with the right types.
"""

import inspect
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, cast

from typing_extensions import TypedDict

from thinkact.core.codec import Json, as_stored, dumps
from thinkact.core.errors import ToolError
from thinkact.core.schema import describe_errors

if TYPE_CHECKING:
    from pydantic import TypeAdapter

REQUIRED: Any = inspect.Parameter.empty

_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean"}


class Parameter(NamedTuple):
    annotation: Any
    default: Any = REQUIRED
    description: str | None = None

    @property
    def is_scalar(self) -> bool:
        has_plain_default = self.default is REQUIRED or type(self.default) in _SCALARS
        return type(self.annotation) is type and self.annotation in _SCALARS and has_plain_default

    def takes_as_it_is(self, value: object) -> bool:
        if self.annotation is float and type(value) is int:
            return value.bit_length() < 64
        return type(value) is self.annotation


class Validation:
    def __init__(self, parameters: Mapping[str, Parameter], *, takes_more: bool) -> None:
        self._parameters, self._takes_more = parameters, takes_more
        self._scalars = all(parameter.is_scalar for parameter in parameters.values())
        self._defaults = {n: p.default for n, p in parameters.items() if p.default is not REQUIRED}

    def json_schema(self) -> Json:
        if not self._scalars:
            return self._adapter.json_schema()
        schema: Json = {"additionalProperties": self._takes_more, "properties": {}}
        for name, (annotation, default, description) in self._parameters.items():
            entry = {} if default is REQUIRED else {"default": default}
            entry |= {"description": description} if description else {}
            schema["properties"][name] = entry | {"type": _SCALARS[annotation]}
            if default is REQUIRED:
                schema.setdefault("required", []).append(name)
        return schema

    def check(self, args: Json) -> tuple[Json, Json]:
        """The arguments as Python values with defaults, and those given as JSON."""
        if self._scalars and (given := self._as_they_are(as_stored(args))) is not None:
            return self._defaults | given, given
        from pydantic import ValidationError

        try:
            values = self._adapter.validate_json(dumps(args))
        except ValidationError as error:
            raise ToolError(describe_errors(error)) from None
        given = {name: value for name, value in values.items() if name in args}
        return values, self._adapter.dump_python(
            given, mode="json", by_alias=True, exclude_unset=True, warnings=False
        )

    def _as_they_are(self, args: Json) -> Json | None:
        given = {}
        for name, parameter in self._parameters.items():
            if parameter.takes_as_it_is(args.get(name)):
                given[name] = parameter.annotation(args[name])
            elif parameter.default is REQUIRED:
                return None
        return given if len(given) == len(args) else None

    @cached_property
    def _adapter(self) -> "TypeAdapter[Json]":
        from pydantic import ConfigDict, Field, TypeAdapter, with_config
        from pydantic.fields import FieldInfo

        fields: Json = {}
        for name, (annotation, default, description) in self._parameters.items():
            if description:
                annotation = Annotated[annotation, Field(description=description)]
            if default is not REQUIRED:
                field = default if isinstance(default, FieldInfo) else Field(default=default)
                annotation = Annotated[annotation, field]
            fields[name] = Annotated[annotation, Field(alias=name)]  # over any alias of its own
        arguments = TypedDict("arguments", fields)  # type: ignore[misc]
        config = ConfigDict(
            extra="allow" if self._takes_more else "forbid", coerce_numbers_to_str=True
        )
        return TypeAdapter(cast(type[Json], with_config(config)(arguments)))
