"""Runs of calls, with the tags, fences and lists that models put around them."""

import re
from itertools import islice

from thinkact.core.messages import Assistant, Call
from thinkact.core.toolbox import Toolbox
from thinkact.protocols.reader.arguments import Parameters
from thinkact.protocols.reader.calls import (
    CALLEE,
    ELEMENT,
    INPUT_KEYS,
    NAME_KEYS,
    WRAPPER_KEYS,
    callee_name,
    calls_in,
    is_known,
    named,
    scan_element,
    scan_expression,
)
from thinkact.protocols.reader.values import Unreadable, scan_value, skip, unexpected

CANDIDATES = 16
"""How many places in a reply are tried as the start of a call."""

_TAG_NAME = r"[|｜]?(?:\w{1,12}[:｜]|start_|end_)?(?:tool|function|python)[_▁]?(?:call|use|tag|start|end)[\w▁]{0,20}[|｜]?"
_OPENING = (
    rf"<{_TAG_NAME}>|\[TOOL_(?:CALLS|REQUEST)\]|(?:<\|channel\|>\w{{1,12}} )?\bto=(?=functions\.)"
)
_CLOSING = rf"</{_TAG_NAME}>|<[|｜]?(?:end|eo[mt]|im_end|call|[\w▁]{{1,24}}end|tool_call\|)[\w]{{0,20}}[|｜]?>|\[END_TOOL_REQUEST\]"
_TAG = re.compile(rf"(?i)(?!{_CLOSING})(?:{_OPENING})|{ELEMENT.pattern}")
_LEAD = re.compile(
    rf"(?i)(?:[\s,;*]++|`++(?:\w{{1,12}}+(?=\s*+[\n{{]))?|{_CLOSING}|{_OPENING}|#[^\n]*+"
    r"|(?:-|\d{1,2}[.)]|and|then|&&?) |\[(?=\s*+[\w.]++\())*+"
)
_TRAIL = re.compile(rf"(?i)(?:\)(?=\s*+```)|\s*+(?:\]|`++(?!\w)|{_CLOSING}))*+")
_PRINT = re.compile(r"print\((?=[\w.]++\()")  # Gemini and Gemma wrap their calls in it
_HEADER = re.compile(
    r"(?:function<｜tool▁sep｜>|call:)?([\w.-]{1,99}+)(?::\d++)?"
    r"(?:\s++|<\|constrain\|>|`{0,3}json|\[CALL_ID\]\w++|\[ARGS\]|<[|｜][\w▁]{1,30}[|｜]>)*+"
    r"(?=(\{)|<arg_key>|</tool_call>)"
)
_KEYS = "|".join({*NAME_KEYS, *INPUT_KEYS, *WRAPPER_KEYS, "type", "id", "thought", "final_answer"})
_JSON = re.compile(rf"""(?i)(?:\[\s*+)?\{{\{{?\s*+["'“]?(?:{_KEYS})["'”]?\s*+:""")
_WRITTEN_NAME = re.compile(
    rf"""(?i)(?:{"|".join(NAME_KEYS)})["'”]?\s*+[:=]\s*+["'“]?([\w. -]{{1,99}})|([\w.-]{{1,99}})"""
)
_MAY_BE_BARE = re.compile(r"\s*+(?:[\[{`]|[\w.]{1,99}+[(\[])")


def leaked_calls(text: str, tools: Toolbox) -> Assistant | None:
    """The calls that a native reply wrote as text, or `None` if it is an answer."""
    is_bare = bool(_MAY_BE_BARE.match(text))
    may_be_tagged = "<" in text or "[TOOL_" in text
    tag = find_tag(text, len(text)) if may_be_tagged else None
    if tag is None and not is_bare:
        return None
    start = 0 if tag is None or (is_bare and starts_call(text, 0, tools)) else tag
    try:
        calls, end = scan_calls(text, start, tools)
    except Unreadable as error:
        is_meant = tag is not None or starts_call(text, start, tools)
        if is_meant and _names_a_tool(text[start : start + 300], tools):
            return Assistant(problem=complaint(error), written=text)
        return None
    rest = text[end:].strip()
    is_whole = not rest or (start == tag and rest.startswith(("<", "Observation")))
    if not is_whole or not any(tools.find(call.name) for call in calls):
        return None
    return Assistant(calls=tuple(calls), reasoning=text[:start].strip(), written=text[:end])


def complaint(error: Unreadable) -> str:
    return f"The call cannot be read, so nothing was run: {error}. Write it again in full."


def find_tag(text: str, limit: int) -> int | None:
    """Where the first tag that opens a call stands, unless it is in a sentence or quoted."""
    for tag in islice(_TAG.finditer(text, 0, limit), CANDIDATES):
        before = text[: tag.start()]
        line = before.rpartition("\n")[2].strip()
        is_in_sentence = line and not line.endswith((*".:!?>。：", "assistant"))
        if not is_in_sentence and line != ">" and before.count("`") % 2 == 0:
            return tag.start()
    return None


def starts_call(text: str, start: int, tools: Toolbox) -> bool:
    """Whether what follows is surely meant as a call, though it may be broken."""
    at = skip(_LEAD, text, start)
    if _TAG.search(text, start, at + len("functions.")) or ELEMENT.match(text, at):
        return True
    if callee := CALLEE.match(text, skip(_PRINT, text, at)):
        is_joined = "\n" not in text[start:at] and at > start and " " not in callee[0]
        return is_joined or (" (" not in callee[0] and is_known(callee_name(callee), tools))
    return bool(_JSON.match(text, at))


def scan_calls(text: str, start: int, tools: Toolbox) -> tuple[list[Call], int]:
    """Reads calls for as long as they follow one another. Empty for JSON that is other data."""
    calls: list[Call] = []
    while not calls or starts_call(text, start, tools):
        found, end = _scan_one(text, skip(_PRINT, text, skip(_LEAD, text, start)), tools)
        if not found:
            break
        calls += found
        start = skip(_TRAIL, text, end)
    return calls, start


def _scan_one(text: str, start: int, tools: Toolbox) -> tuple[list[Call], int]:
    if text.startswith(("{", "["), start):
        value, end = scan_value(text, start)
        return calls_in(value, tools), end
    if element := ELEMENT.match(text, start):
        call, end = scan_element(text, element[1], element.end(), tools)
    elif (header := _HEADER.match(text, start)) and header[2]:
        value, end = scan_value(text, header.end())
        call = named(header[1], Parameters.of(header[1], tools).bind(value), tools)
    elif header:
        call, end = scan_element(text, header[1], header.end(), tools)
    elif (callee := CALLEE.match(text, start)) and not text.startswith("ARGS]", callee.end()):
        call, end = scan_expression(text, callee, tools)
    else:
        raise unexpected(text, start, "a tool's name and its arguments", "the call")
    return [call], end


def _names_a_tool(text: str, tools: Toolbox) -> bool:
    names = (name.removesuffix(".call") for pair in _WRITTEN_NAME.findall(text) for name in pair)
    return any(name and tools.find(name) for name in names)
