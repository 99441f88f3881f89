"""Makes a validator and a JSON Schema of a tool's parameters."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, NamedTuple

from pydantic_core import CoreConfig, SchemaSerializer, SchemaValidator, core_schema
from typing_extensions import TypedDict

from thinkact.core.codec import Json

REQUIRED: Any = inspect.Parameter.empty
Extra = Literal["allow", "forbid"]

_SCALARS: dict[type, tuple[str, core_schema.CoreSchema]] = {
    str: ("string", core_schema.str_schema()),
    int: ("integer", core_schema.int_schema()),
    float: ("number", core_schema.float_schema()),
    bool: ("boolean", core_schema.bool_schema()),
}


class Parameter(NamedTuple):
    annotation: Any
    default: Any = REQUIRED
    description: str | None = None

    @property
    def is_scalar(self) -> bool:
        has_plain_default = self.default is REQUIRED or type(self.default) in _SCALARS
        return type(self.annotation) is type and self.annotation in _SCALARS and has_plain_default


class Validation(NamedTuple):
    validator: SchemaValidator
    serializer: SchemaSerializer
    json_schema: Callable[[], Json]


def validation(parameters: Mapping[str, Parameter], extra: Extra) -> Validation:
    """pydantic-core does the checking either way. Only richer types need pydantic to tell it how,
    and that takes longer to load than all of thinkact.
    """
    if all(parameter.is_scalar for parameter in parameters.values()):
        return _of_scalars(parameters, extra)
    return _of_any_types(parameters, extra)


def _of_scalars(parameters: Mapping[str, Parameter], extra: Extra) -> Validation:
    fields = {}
    described: Json = {"additionalProperties": extra == "allow", "properties": {}}
    for name, (annotation, default, description) in parameters.items():
        json_type, schema = _SCALARS[annotation]
        entry = {}
        if default is REQUIRED:
            described.setdefault("required", []).append(name)
        else:
            entry["default"] = default
            schema = core_schema.with_default_schema(schema, default=default)
        if description:
            entry["description"] = description
        described["properties"][name] = entry | {"type": json_type}
        fields[name] = core_schema.typed_dict_field(schema, required=default is REQUIRED)
    config = CoreConfig(coerce_numbers_to_str=True)
    whole = core_schema.typed_dict_schema(fields, extra_behavior=extra, config=config)
    return Validation(SchemaValidator(whole), SchemaSerializer(whole), lambda: described)


def _of_any_types(parameters: Mapping[str, Parameter], extra: Extra) -> Validation:
    from pydantic import ConfigDict, Field, TypeAdapter, with_config
    from pydantic.fields import FieldInfo

    fields: Json = {}
    for name, (annotation, default, description) in parameters.items():
        if description:
            annotation = Annotated[annotation, Field(description=description)]
        if default is not REQUIRED:
            field = default if isinstance(default, FieldInfo) else Field(default=default)
            annotation = Annotated[annotation, field]
        fields[name] = Annotated[annotation, Field(alias=name)]  # over any alias of its own
    arguments = TypedDict("arguments", fields)  # type: ignore[misc]
    config = ConfigDict(extra=extra, coerce_numbers_to_str=True)
    adapter: Any = TypeAdapter(with_config(config)(arguments))
    return Validation(adapter.validator, adapter.serializer, adapter.json_schema)
