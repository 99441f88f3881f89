"""One call, in each of the notations that models are trained on."""

import re
from typing import Any

from thinkact.core.codec import Json, as_text
from thinkact.core.messages import Call
from thinkact.core.toolbox import Toolbox
from thinkact.protocols.reader.arguments import OBJECT, Parameters, read_input, scan_arguments
from thinkact.protocols.reader.values import (
    SPACE,
    Unfinished,
    Unreadable,
    scan_value,
    skip,
    unexpected,
)

NAME_KEYS = "action", "tool", "tool_name", "function", "function_name", "recipient_name", "name"
INPUT_KEYS = "action_input", "tool_input", "arguments", "parameters", "args", "params", "input"
WRAPPER_KEYS = "tool_calls", "tool_call", "function_call", "function", "action"
CALLEE = re.compile(r"([^\W\d][\w.\\/-]{0,99}+(?: [\w-]{1,40}+){0,3}?)[`*]{0,2} ?([(\[])")
ELEMENT = re.compile(
    r"""<(?:｜DSML｜)?(?:function|invoke)(?:=| name=)["']?([^"'<>\n]{1,99})["']?>"""
)

_FINISH = re.compile(r"(?i)\W*+(?:final[\W_]*+(?:answer|response)|finish|answer)\W*+")
_ANSWER_KEYS = {"input", "answer", "final_answer", "text", "response", "result", "output"}
_QUOTED = re.compile(r""""(?:\\.|[^"])*+"|'[^']*+'|“[^”]*+”""")
_BRACKET = re.compile(r"[\[\]]")
# As in `calculator(2 + 3) * 4`: the bracket that seemed to close the call did not.
_RUNS_ON = re.compile(r"[ \t]*+(?:[*/+^%-]{1,2} ?[\d(]|[^\n\[(#]{0,200}?\w[\])])")
_PARAMETER = re.compile(
    r"""(?s)\s*+<(?:｜DSML｜)?parameter(?:=| name=)["']?([^"'<>]{1,99})[^<>]{0,40}>(?:\r?\n)?"""
    r"(.*?)(?:\r?\n)?</(?:｜DSML｜)?parameter>"
    r"|\s*+<arg_key>([^<]{1,99})</arg_key>\s*+<arg_value>(.*?)</arg_value>"
)
_ELEMENT_END = re.compile(r"\s*+</(?:｜DSML｜)?(?:function|invoke|tool_call)>")


def read_call(text: str, tools: Toolbox) -> Call | None:
    """The call, if `text` is one readable `tool(arguments)` or `tool[input]` and nothing else."""
    text = text.strip().strip("`")
    if not (callee := CALLEE.match(text)):
        return None
    try:
        call, end = scan_expression(text, callee, tools)
    except Unreadable:
        return None
    rest = text[end:].lstrip(" .;")
    return call if not rest or (rest.startswith("#") and "\n" not in rest) else None


def named(name: str, args: Json, tools: Toolbox) -> Call:
    tool = tools.find(name)
    return Call(tool.name if tool else name, args)


def is_finish(name: str, tools: Toolbox) -> bool:
    return bool(_FINISH.fullmatch(name)) and not tools.find(name)


def is_known(name: str, tools: Toolbox) -> bool:
    return bool(tools.find(name) or _FINISH.fullmatch(name))


def answer_in(value: Any) -> str:
    """The answer that was given as the input of a pretended tool such as `Finish`."""
    if isinstance(value, dict) and len(value) == 1 and value.keys() <= _ANSWER_KEYS:
        (value,) = value.values()
    if value is None or value == {}:
        return ""
    return as_text(value).strip()


def callee_name(callee: re.Match[str]) -> str:
    return callee[1].removesuffix(".call")  # Llama's spelling


def scan_expression(text: str, callee: re.Match[str], tools: Toolbox) -> tuple[Call, int]:
    name, start = callee_name(callee), callee.end()
    parameters = Parameters.of(name, tools)
    if callee[2] == "(":
        args, end = scan_arguments(text, start, parameters, closer=")")
    else:
        end = _bracket_end(text, start)
        inside = text[start : end - 1]
        is_text = parameters.types and parameters.is_text and not parameters.is_named(inside, 0)
        is_data = OBJECT.match(inside) and not is_finish(name, tools)
        if is_text and not is_data and inside.strip() and not _QUOTED.fullmatch(inside):
            args = {parameters.main: inside.strip()}
        else:
            args = read_input(inside, parameters)
    if _RUNS_ON.match(text, end):
        raise unexpected(text, end, "the call to end at its closing bracket", "the call")
    return named(name, args, tools), end


def scan_element(text: str, name: str, start: int, tools: Toolbox) -> tuple[Call, int]:
    """Reads the inside of an XML call. It is not real XML: values are not escaped."""
    parameters, args = Parameters.of(name, tools), {}
    if text.startswith("{", at := skip(SPACE, text, start)):
        value, at = scan_value(text, at)
        return named(name, parameters.bind(value), tools), skip(_ELEMENT_END, text, at)
    while parameter := _PARAMETER.match(text, at):
        key, value = (group for group in parameter.groups() if group is not None)
        args[key], at = parameters.unquoted(key, value), parameter.end()
    if not (closing := _ELEMENT_END.match(text, at)):
        raise Unfinished("a tag")
    return named(name, args, tools), closing.end()


def calls_in(value: Any, tools: Toolbox) -> list[Call]:
    """The calls that decoded JSON describes. Empty if it is other data."""
    if isinstance(value, list):
        found = [calls_in(item, tools) for item in value]
        return [call for calls in found for call in calls] if all(found) else []
    if not isinstance(value, dict):
        return []
    fields = {key.lower().replace(" ", "_"): entry for key, entry in value.items()}
    for key in WRAPPER_KEYS:
        if calls := calls_in(fields.get(key), tools):
            return calls
    name_key = next((key for key in NAME_KEYS if isinstance(fields.get(key), str)), None)
    if not name_key:
        answer = fields.get("final_answer")
        return [] if answer is None else [Call("final_answer", {"input": answer})]
    if "description" in fields and "parameters" in fields:  # a tool's definition
        return []
    name = fields[name_key]
    parameters = Parameters.of(name, tools)
    if input_key := next((key for key in INPUT_KEYS if key in fields), None):
        given = fields[input_key]
        if is_finish(name, tools):
            return [Call(name, {"input": answer_in(given)})]
        return [named(name, parameters.bind(given), tools)]
    beside = {key: value[key] for key in value if key.lower() not in (name_key, "thought")}
    fits = set(parameters.required) <= beside.keys() <= parameters.types.keys()
    return [named(name, beside, tools)] if fits and tools.find(name) else []


def _bracket_end(text: str, start: int) -> int:
    if OBJECT.match(text, start) or text.startswith('"', start):  # strings may hold brackets
        start = scan_value(text, start)[1]
    depth = 1
    for bracket in _BRACKET.finditer(text, start):
        depth += 1 if bracket[0] == "[" else -1
        if not depth:
            return bracket.end()
    raise Unfinished("a '['")
