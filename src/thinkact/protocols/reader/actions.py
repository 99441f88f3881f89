"""What follows an `Action:` label: a call in any notation, or a name and then its input."""

import re
import textwrap

from thinkact.core.codec import Json
from thinkact.core.messages import Call
from thinkact.core.toolbox import Toolbox
from thinkact.protocols.reader.arguments import OBJECT, Parameters, read_input
from thinkact.protocols.reader.calls import CALLEE, calls_in, named, read_call
from thinkact.protocols.reader.dialects import scan_calls, starts_call
from thinkact.protocols.reader.labels import INPUT, OBSERVATION, next_label
from thinkact.protocols.reader.values import (
    FENCE,
    QUOTE,
    SPACE,
    Unfinished,
    scan_fence,
    scan_string,
    scan_value,
    skip,
)

_NAME = re.compile(
    r"(?i)\s*+((?:(?![ \t,;|*]{1,4}(?:with )?(?:action[ _]?)?input\**[:：]|```)[^\n:：{]){0,200}+)"
    r"[:：]?"
)
_VERB = re.compile(r"(?i)\s*+(?:I(?: will|'ll) )?(?:use|call|run|invoke) (?:the )?(?=\S)")
_REMARK = re.compile(r"(?i) (?:tool\b|function\b|[(#-])")
_SIGNATURE = re.compile(r"[\s`]*+([\w. ]{1,99}+)\((?:[a-z_][\w ,:]*+)?\)")
_OPENING = re.compile(r"(?:```\w*+\s*+|`)?")
_LINE_END = re.compile(r"[ \t\r]*+(?:\n|\Z)")
_INLINE_CODE = re.compile(r"`([^`\n]++)`(?=[ \t\r]*+(?:\n|\Z))")
_OPEN_BACKTICK = re.compile(r"`++[^`]*+\Z")
_FENCE_LINE = re.compile(r"\n[ \t]*+```[ \t\r]*+(?:\n|\Z)")
_STOP_REMNANT = re.compile(
    r"\n[*#]{0,3} ?(?:Obs(?:e|er|erv|erva|ervat|ervati|ervatio|ervation)?|PAUSE)\s*+\Z"
)
_CHATTER = re.compile(
    r"\n\r?\n\(?(?:I|I'll|Let me|Let's|Once|After|Now|Then|This will|Waiting|Please wait) [a-zI]"
)
# In these a closing paragraph is part of the input, however much it sounds like chatter.
_PROSE_PARAMETERS = {"text", "content", "body", "message", "note", "prompt", "task", "answer"}


def scan_action(
    text: str, start: int, tools: Toolbox, *, fenced: bool, cut_off: bool
) -> tuple[list[Call], int]:
    """`fenced` says that the step stands inside a code fence."""
    start = skip(_VERB, text, start)
    name, end = scan_name(text, start, tools)
    if (echo := _SIGNATURE.match(text, start)) and INPUT.match(text, echo.end()):
        name, end = echo[1], echo.end()
    label = INPUT.match(text, end)
    if not (label and tools.find(name)) and _is_whole_call(text, start, name, tools):
        return scan_calls(text, start, tools)
    if not name:
        return [], end
    if label:
        end = label.end()
    elif not _has_unlabelled_input(text, end, Parameters.of(name, tools)):
        following = next_label(text, end)
        if cut_off and (not following or following.lastgroup != "observation"):
            raise Unfinished("the action")
        return [named(name, {}, tools)], end
    args, end = _scan_input(text, end, name, tools, fenced, cut_off)
    return [named(name, args, tools)], end


def scan_name(text: str, start: int, tools: Toolbox) -> tuple[str, int]:
    """The first line, less decoration and any remark after a tool's name."""
    line = _NAME.match(text, start)
    if not line or ("\n" in line[0] and next_label(line[0], 0)):
        return "", start
    name = line[1].strip()
    is_call = (callee := CALLEE.match(name)) and not callee[0].endswith(" (")
    tool = None if is_call else tools.find(name) or tools.find(_REMARK.split(name)[0])
    return tool.name if tool else name, line.end()


def _is_whole_call(text: str, start: int, name: str, tools: Toolbox) -> bool:
    at = skip(SPACE, text, start)
    if callee := CALLEE.match(text, at):
        return bool(tools.find(callee[1]) or not tools.find(name))
    return starts_call(text, at, tools) or (not name and text.startswith(("{", "`"), at))


def _has_unlabelled_input(text: str, end: int, parameters: Parameters) -> bool:
    """Prose on the line after a bare name is a remark, not input."""
    at = skip(SPACE, text, end)
    is_marked = text.startswith(("{", "```", '"'), at) or parameters.is_named(text, at)
    return is_marked or text[end - 1] in ":："


def _scan_input(
    text: str, start: int, name: str, tools: Toolbox, fenced: bool, cut_off: bool
) -> tuple[Json, int]:
    parameters = Parameters.of(name, tools)
    at = skip(SPACE, text, start)
    opening = skip(_OPENING, text, at)
    if OBJECT.match(text, opening):
        value, end = scan_value(text, opening)
        closing = skip(SPACE, text, end)
        mark = "```" if text.startswith("```", at) else "`"
        is_closed = opening > at and text.startswith(mark, closing)
        repeated = calls_in(value, tools) if not value.keys() & parameters.types.keys() else []
        if [call.name for call in repeated] == [name]:
            value = repeated[0].args
        return parameters.bind(value), closing + len(mark) if is_closed else end
    fence = FENCE.match(text, at)
    if fence and not (fenced and _LINE_END.match(text, fence.end(1))):
        body, end = scan_fence(text, fence)
        body = textwrap.dedent(body)
        if len(parameters.types) == 1 and fence[0].strip("`~\r\n") not in ("", "json", "yaml"):
            return {parameters.main: body}, end
    elif inline := _INLINE_CODE.match(text, at):
        body, end = inline[1], inline.end()
    elif _OPEN_BACKTICK.match(text, at) and not fence:
        raise Unfinished("a backtick")
    else:
        end = _plain_end(text, start, parameters, fenced, cut_off)
        body = textwrap.dedent(text[start:end]) if "\n" in text[start:at] else text[start:end]
        if "**" in text[:start].rpartition("\n")[2] and body.count("**") == 1:
            body = body.removesuffix("**")  # the label's bold runs on to the end of the line
    if (call := read_call(body, tools)) and call.name == name and body.strip().endswith(")"):
        return call.args, end
    return read_input(body, parameters), end


def _plain_end(text: str, start: int, parameters: Parameters, fenced: bool, cut_off: bool) -> int:
    """Input with no delimiters runs to the next label."""
    at = skip(SPACE, text, start)
    after = scan_string(text, at)[1] if QUOTE.match(text, at) else start  # it may hold labels
    label = next_label(text, after, in_code=parameters.main == "code")
    limit = label.start() if label else len(text)
    endings = [OBSERVATION, _STOP_REMNANT, *[_FENCE_LINE] * fenced]
    if parameters.main not in _PROSE_PARAMETERS and not cut_off:
        endings.append(_CHATTER)
    ends = [found.start() for ending in endings if (found := ending.search(text, after, limit))]
    if cut_off and not label and not ends:
        raise Unfinished("the input")
    return start + len(text[start : min(ends, default=limit)].rstrip())
