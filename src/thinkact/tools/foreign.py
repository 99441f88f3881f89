"""LangChain's and smolagents' tools as ours. Neither package is imported."""

import io
import uuid
from typing import Any

from thinkact.core.codec import Json
from thinkact.core.errors import ToolError
from thinkact.core.messages import Image
from thinkact.core.tool import Tool


def adopt(given: Any) -> Any:
    """A `Tool` for a tool of theirs, a list for a collection, and anything else as it is."""
    if _is(given, "langchain_core", "BaseTool"):
        return _from_langchain(given)
    if _is(given, "langchain_core", "BaseToolkit"):
        return [adopt(each) for each in given.get_tools()]
    if _is(given, "smolagents", "Tool"):
        return _from_smolagents(given)
    if _is(given, "smolagents", "ToolCollection"):
        return [adopt(each) for each in given.tools]
    return given


def _is(value: object, package: str, name: str) -> bool:
    return any(
        kind.__name__ == name and kind.__module__.partition(".")[0] == package
        for kind in type(value).__mro__
    )


def _from_langchain(theirs: Any) -> Tool:
    single_string = _is(theirs, "langchain_core", "Tool") and theirs.args_schema is None
    if single_string:
        schema = {"properties": theirs.args, "required": list(theirs.args)}
    else:
        schema = _json_schema(theirs.tool_call_schema)  # which leaves out injected arguments
    # Only a whole call carries an id in and a status out, but it turns the result into text.
    declared = getattr(theirs.args_schema, "model_fields", {}).keys()
    injected = declared - schema.get("properties", {}).keys()
    whole_call = injected or theirs.handle_tool_error or theirs.handle_validation_error

    def request(args: Json) -> Json:
        if not whole_call:
            return args
        return {"type": "tool_call", "name": theirs.name, "id": uuid.uuid4().hex, "args": args}

    def call(**args: Any) -> Any:
        return _langchain_result(theirs.invoke(request(args)))

    async def acall(**args: Any) -> Any:
        return _langchain_result(await theirs.ainvoke(request(args)))

    # Their `ainvoke` would put a sync tool on a thread that a time limit cannot leave behind.
    overrides = not type(theirs)._arun.__module__.startswith("langchain_core")
    function = acall if getattr(theirs, "coroutine", overrides) else call
    return Tool(function, theirs.name, description=theirs.description, parameters=schema)


def _json_schema(model: Any) -> Json:
    if not isinstance(model, dict):
        model = (getattr(model, "model_json_schema", None) or model.schema)()  # pydantic 2, or 1
    return {"type": "object"} | {k: v for k, v in model.items() if k != "description"}


def _langchain_result(value: Any) -> Any:
    if not _is(value, "langchain_core", "ToolMessage"):
        return value
    if value.status == "error":
        raise ToolError(value.content)
    return value.content


def _from_smolagents(theirs: Any) -> Tool:
    def call(**args: Any) -> Any:
        value = theirs(**args)
        if _is(value, "smolagents", "AgentImage"):
            value = value.to_raw()
        if not _is(value, "PIL", "Image"):
            return value
        picture = io.BytesIO()
        value.convert("RGBA").save(picture, "PNG")
        return Image.from_bytes(picture.getvalue())

    schema = {
        "properties": {name: _smolagents_input(entry) for name, entry in theirs.inputs.items()},
        "required": [name for name, entry in theirs.inputs.items() if not entry.get("nullable")],
    }
    return Tool(call, theirs.name, description=theirs.description, parameters=schema)


def _smolagents_input(entry: Json) -> Json:
    """Their inputs are JSON Schema, but for `nullable` and three types of their own."""
    kinds = entry["type"] if isinstance(entry["type"], list) else [entry["type"]]
    dropped = {"nullable", "type"} if {"any", "image", "audio"} & set(kinds) else {"nullable"}
    return {key: value for key, value in entry.items() if key not in dropped}
