"""Runs of calls, with the tags, fences and lists that models put around them."""

import re
from itertools import islice

from thinkact.core.messages import Call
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
from thinkact.protocols.reader.values import MAY_BE_BARE, Unreadable, scan_value, skip, unexpected

CANDIDATES = 16
"""How many places in a reply are tried as the start of a call."""

# One pattern for the tags of Hermes, Qwen, Llama, DeepSeek, Kimi, LFM, Granite and Gemma.
_TAG_NAME = (
    r"[|｜]?(?:\w{1,12}[:｜]|start_|end_)?"
    r"(?:(?:tool|function)[_▁]?(?:call|use)[\w▁]{0,20}|python_(?:tag|start|end))[|｜]?"
)
_OPENING = rf"<{_TAG_NAME}>|\[TOOL_(?:CALLS|REQUEST)\]|<\|channel\|>\w{{1,12}} to=(?:functions\.)?"
_CLOSING = (
    rf"</{_TAG_NAME}>|</(?:arguments|parameters)>|\[END_TOOL_REQUEST\]"
    r"|<[|｜]?(?:end\w{0,20}|eo[mt]_id|call|[\w▁]{1,24}end|tool_call\|)[|｜]?>"
)
_TAG = re.compile(rf"(?i)(?!{_CLOSING})(?:{_OPENING})|{ELEMENT.pattern}")
# What may stand before a call: tags, fences, list marks, joining words and comments.
_LEAD = re.compile(
    rf"(?i)(?:[\s,;*]++|`++(?:\w{{1,12}}+(?= ?[\r\n{{]))?|{_CLOSING}|{_OPENING}"
    r"|(?<!\n)#[^\n]*+|(?:-|\d{1,2}[.)]|and|then|&&?) |\[(?=\s*+[\w.]++\())*+"
)
_TRAIL = re.compile(rf"(?i)(?:\)(?=\s*+```)|\s*+(?:\]|`++(?!\w)|{_CLOSING}))*+")
_PRINT = re.compile(r"print\((?=[\w.]++\()")  # Gemini and Gemma wrap their calls in it
# A bare name, then control tokens, then its arguments as JSON or in tags.
_HEADER = re.compile(
    r"(?:function<｜tool▁sep｜>|call:|<(?:tool_)?name>)?([\w.-]{1,99}+)(?::\d++)?"
    r"(?:</(?:tool_)?name>\s*+<(?:arguments|parameters)>)?"
    r"(?:\s++|<\|constrain\|>|`{0,3}json|\[CALL_ID\]\w++|\[ARGS\]|<[|｜][\w▁]{1,30}[|｜]>)*+"
    r"(?=(\{)|<arg_key>|</tool_call>)"
)
_KEYS = "|".join({*NAME_KEYS, *INPUT_KEYS, *WRAPPER_KEYS, "type", "id", "thought", "final_answer"})
_JSON = re.compile(rf"""(?i)(?:\[\s*+)?\{{\{{?\s*+["'“]?(?:{_KEYS})["'”]?\s*+:""")
_WRITTEN_NAME = re.compile(
    rf"""(?i)(?:{"|".join(NAME_KEYS)})["'”]\s*+:\s*+["'“]([\w. -]{{1,99}})"""
    r"""|(?:^|[>\]\[=:]"?)\s*+([\w.-]{1,99}+)(?!" ?[,}]| \w)"""
)
_QUOTING_LINE = re.compile(r"""^>|^    |[{(=]["']|^ *+"\w++":""")
_ONLY_FENCE = re.compile(r"\s*+```\w*+\s*+")


def complaint(error: Unreadable) -> str:
    return f"The call cannot be read, so nothing was run: {error}. Write it again in full."


def find_tag(text: str, limit: int) -> int | None:
    """Where the first tag that opens a call stands, unless it is in a sentence or quoted."""
    if MAY_BE_BARE.match(text):  # any tag is inside an argument
        return None
    for tag in islice(_TAG.finditer(text, 0, limit), CANDIDATES):
        before = text[: tag.start()]
        if _ONLY_FENCE.fullmatch(before):
            return 0
        line = before.rpartition("\n")[2]
        is_apart = not line.strip() or line.rstrip().endswith((*".:!?>。：", "assistant"))
        is_quoted = before.count("`") % 2 or _QUOTING_LINE.search(line)
        if not is_quoted and (is_apart or line.startswith("Thought")):
            return tag.start()
    return None


def starts_call(text: str, start: int, tools: Toolbox) -> bool:
    """Whether what follows is surely meant as a call, though it may be broken."""
    at = skip(_LEAD, text, start)
    if _TAG.search(text, start, at) or ELEMENT.match(text, at):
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


def names_a_tool(text: str, start: int, tools: Toolbox) -> bool:
    """Whether the broken call at `start` has a tool's name where a name belongs."""
    pairs = _WRITTEN_NAME.findall(text[start : start + 300])
    return any(tools.find((key or word).removesuffix(".call")) for key, word in pairs)
