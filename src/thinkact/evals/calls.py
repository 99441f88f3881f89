"""Scores a run's tool calls by the rules of the Berkeley Function Calling Leaderboard."""

import json
import re
from typing import Any

from thinkact.agent import Agent
from thinkact.core.codec import Json
from thinkact.core.messages import Call
from thinkact.core.results import Result
from thinkact.core.toolbox import Toolbox

_OPTIONAL = ""


async def calls(answer: Any, expected: Any, result: Result[Any], agent: Agent[Any]) -> bool:
    """Exactly the expected calls, in any order."""
    tools = await agent.role.toolbox()
    unused = calls_made(result, tools)
    for name, allowed in expected_calls(expected):
        match = next((call for call in unused if _matches(call, name, allowed, tools)), None)
        if match is None:
            return False
        unused.remove(match)
    return not unused


def expected_calls(expected: Any) -> list[tuple[str, Json]]:
    """From `[{tool: {parameter: [allowed, ...]}}]`. A lone allowed value needs no list."""
    listed = json.loads(expected) if isinstance(expected, str) else expected
    if not isinstance(listed, list) or not all(map(_is_call, listed)):
        raise ValueError('write the calls as [{"tool": {"parameter": ["allowed value"]}}]')
    return [pair for call in listed for pair in call.items()]


def calls_made(result: Result[Any], tools: Toolbox) -> list[Call]:
    """But for those to a protocol's own tools, such as the one that runs a block of code."""
    worked = {each.call_id for step in result.steps for each in step.observations if each.ok}
    made = (call for step in result.steps for call in step.calls)
    return [call for call in made if tools.find(call.name) or call.id not in worked]


def _is_call(value: Any) -> bool:
    return isinstance(value, dict) and [type(each) for each in value.values()] == [dict]


def _matches(call: Call, name: str, allowed: Json, tools: Toolbox) -> bool:
    tool = tools.find(call.name)
    if tool is None or tool.name != name or call.problem:
        return False
    properties = tool.schema["properties"]
    if not set(tool.schema.get("required", ())) <= call.args.keys() <= properties.keys():
        return False
    numbers = {key for key in properties if properties[key].get("type") == "number"}
    args = {key: _widened(value) if key in numbers else value for key, value in call.args.items()}
    widened = {key: list(map(_widened, _choices(allowed[key]))) for key in numbers & allowed.keys()}
    return _fits(args, allowed | widened)


def _widened(value: Any) -> Any:
    """An integer passes for a number, though only at the top level."""
    return float(value) if type(value) is int else value


def _choices(allowed: Any) -> list[Any]:
    return allowed if isinstance(allowed, list) else [allowed]


def _fits(value: Any, allowed: Any) -> bool:
    if type(value) is not type(allowed):
        return False
    if isinstance(allowed, dict):
        return value.keys() <= allowed.keys() and all(
            any(_fits(value[key], each) for each in _choices(choices))
            if key in value
            else _OPTIONAL in _choices(choices)
            for key, choices in allowed.items()
        )
    if isinstance(allowed, list):
        return len(value) == len(allowed) and all(map(_element_fits, value, allowed))
    return bool(_plain(value) == _plain(allowed) if isinstance(value, str) else value == allowed)


def _element_fits(value: Any, allowed: Any) -> bool:
    """Strings in a list within a list are compared as they stand."""
    return bool(value == allowed) if isinstance(allowed, list) else _fits(value, allowed)


def _plain(text: str) -> str:
    return re.sub(r"[ ,./\-_*^]", "", text).lower().replace("'", '"')
