"""What follows an `Action:` label: a call in any notation, or a name and then its input."""

import re
import textwrap

from thinkact.core.codec import Json
from thinkact.core.messages import Call
from thinkact.core.toolbox import Toolbox
from thinkact.protocols.reader.arguments import OBJECT, Parameters, read_input
from thinkact.protocols.reader.calls import CALLEE, named, read_call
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

NAME = re.compile(
    r"(?i)\s*+(?!```)((?:(?![ \t,;|*]{1,4}(?:with )?(?:action[ _]?)?input\**[:：]|```)[^\n:：{]){0,200}+)[:：]?"
)

_VERB = re.compile(r"(?i)\s*+(?:I(?: will|'ll) )?(?:use|call|run|invoke) (?:the )?(?=\S)")
_REMARK = re.compile(r"(?i) (?:tool\b|function\b|[(#-])|\(\)")
_OPENING = re.compile(r"(?:```\w*+\s*+|`)?")
_LINE_END = re.compile(r"[ \t\r]*+(?:\n|\Z)")
_INLINE_CODE = re.compile(r"`([^`\n]++)`(?=[ \t\r]*+(?:\n|\Z))")
_FENCE_LINE = re.compile(r"\n[ \t]*+```[ \t\r]*+(?:\n|\Z)")
_STOP_REMNANT = re.compile(
    r"\n[*#]{0,3} ?Obs(?:e|er|erv|erva|ervat|ervati|ervatio|ervation)?\s*+\Z"
)
_CHATTER = re.compile(
    r"\n\r?\n\(?(?:I|I'll|Let me|Let's|Once|After|Now|Then|This will|Waiting|Please wait) [a-zI]"
)
_PROSE_PARAMETERS = {"text", "content", "body", "message", "note", "prompt", "task", "answer"}


def scan_action(
    text: str, start: int, tools: Toolbox, *, fenced: bool, cut_off: bool
) -> tuple[list[Call], int]:
    """`fenced` says that the step stands inside a code fence."""
    start = skip(_VERB, text, start)
    name, end = scan_name(text, start, tools)
    label = INPUT.match(text, end)
    if not label and _is_whole_call(text, start, name, tools):
        return scan_calls(text, start, tools)
    if not name:
        return [], end
    if label and (call := read_call(text[start:end], tools)) and call.args:
        if not tools.find(name):
            return [call], end
    args, end = _scan_input(text, label.end() if label else end, name, tools, fenced, cut_off)
    return [named(name, args, tools)], end


def scan_name(text: str, start: int, tools: Toolbox) -> tuple[str, int]:
    """The first line, less decoration and any remark after a tool's name."""
    line = NAME.match(text, start)
    if not line or next_label(text[line.start(1) : line.end()], 0) and "\n" in line[0]:
        return "", start
    name = line[1].strip()
    short = _REMARK.split(name, maxsplit=1)[0]
    is_call = CALLEE.match(name) and not _REMARK.search(name)
    tool = None if is_call else tools.find(name) or tools.find(short)
    return tool.name if tool else name, line.end()


def _is_whole_call(text: str, start: int, name: str, tools: Toolbox) -> bool:
    at = skip(SPACE, text, start)
    is_expression = CALLEE.match(text, at) and (
        not tools.find(name) or text[at:].startswith(f"{name} (")
    )
    return bool(
        is_expression
        or starts_call(text, at, tools)
        or (not name and text.startswith(("{", "`"), at))
    )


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
        return parameters.bind(value), closing + len(mark) if is_closed else end
    fence = FENCE.match(text, at)
    if fence and not (fenced and _LINE_END.match(text, fence.end(1))):
        body, end = scan_fence(text, fence)
        body = textwrap.dedent(body)
        if len(parameters.types) == 1 and fence[0].strip("`~\r\n") not in ("", "json", "yaml"):
            return {parameters.main: body}, end
    elif inline := _INLINE_CODE.match(text, at):
        body, end = inline[1], inline.end()
    else:
        end = _plain_end(text, start, parameters, fenced, cut_off)
        body = textwrap.dedent(text[start:end]) if "\n" in text[start:at] else text[start:end]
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
