"""Tells a native reply that wrote its calls as text from one that only talks about calls."""

import re

from thinkact.core.messages import Assistant
from thinkact.core.toolbox import Toolbox
from thinkact.protocols.reader.values import MAY_BE_BARE, Unfinished, Unreadable

MAX_LEAD_IN = 1000

_SHOWS_EXAMPLE = re.compile(r"(?i)\bexample\b|\blooks? like\b|\blike (?:this|so)\b")


def leaked_calls(text: str, tools: Toolbox) -> Assistant | None:
    """The calls that a native reply wrote as text, or `None` if it is an answer."""
    is_bare = MAY_BE_BARE.match(text)
    if not (is_bare or "<" in text or "[TOOL_" in text):
        return None
    from thinkact.protocols.reader import dialects  # slow to load, and few answers come this far

    tag = dialects.find_tag(text, len(text))
    if tag is None:
        if not is_bare:
            return None
    elif tag > MAX_LEAD_IN or _SHOWS_EXAMPLE.search(text, 0, tag):
        return None
    start = tag or 0
    try:
        calls, end = dialects.scan_calls(text, start, tools)
    except Unreadable as error:
        is_cut_short = tag is not None and isinstance(error, Unfinished)
        if is_cut_short or dialects.names_a_tool(text, start, tools):
            return Assistant(problem=dialects.complaint(error), written=text)
        return None
    lead_in, rest = text[:start].strip(), text[end:].strip()
    is_quoted = rest and (tag is None or lead_in or "```" in text[:4]) and rest[0] != "<"
    if is_quoted or not any(tools.find(call.name) for call in calls):
        return None
    return Assistant(calls=tuple(calls), reasoning=lead_in, written=text[:end])
