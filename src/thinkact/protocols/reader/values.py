"""Values as models write them: JSON, Python literals, or a mixture. Nothing is ever completed.

Here and in the modules above, `scan_*` reads at a position and returns what it read and its end.
"""

import math
import re
import sys
from typing import Any

from thinkact.core.codec import well_formed

MAX_DEPTH = 100

SPACE = re.compile(r"\s*+")
QUOTE = re.compile(r"""[rR]?(?:\"\"\"|'''|["'])|[“”‘]|<escape>|<\|"\|>""")
FENCE = re.compile(r"(`{3,9}+|~{3,9}+)(?:[ \t]*+[\w+#-]*+[ \t]*+\r?\n|json\b)?")
MAY_BE_BARE = re.compile(r"\s*+(?:```(?:json|tool_\w++)?\s*+)?(?:\[\s*+)?(?:\{|[\w.]{1,99}+\()")
"""How a call starts that has no tag or label before it."""

_GAP = re.compile(r"(?:\s++|(?://|#)[^\n]*+)*+")
_WORD = re.compile(r"[\w.+$-]++")
_NUMBER = re.compile(r"[+-]?(?:(?:0|[1-9][0-9]{0,999})(\.[0-9]*+)?|(\.[0-9]++))([eE][+-]?[0-9]++)?")
_CONSTANTS = {"true": True, "false": False, "null": None, "none": None}
_CLOSERS = {"{": "}", "[": "]", "(": ")", "“": "”", "‘": "’"}
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|U[0-9a-fA-F]{8}|.)", re.DOTALL)
_ESCAPED = dict(zip("ntrbf\\/\"'", "\n\t\r\b\f\\/\"'", strict=True))


class Unreadable(ValueError):
    """The message is for the model, and completes "The call cannot be read: ..."."""


class Unfinished(Unreadable):
    def __init__(self, what: str) -> None:
        super().__init__(f"{what} is never closed")


def read_json(text: str) -> Any:
    """The one value that `text` holds, perhaps in a fence. Raises `ValueError` otherwise."""
    text = text.strip()
    fence = FENCE.match(text)
    value, end = scan_value(text, fence.end() if fence else 0)
    end = skip(_GAP, text, end)
    if text[end:] not in ("", fence and fence[1]):
        raise unexpected(text, end, "nothing more", "the value")
    return value


def skip(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


def unexpected(text: str, at: int, wanted: str, inside: str) -> Unreadable:
    if at >= len(text):
        return Unfinished(inside)
    return Unreadable(f"expected {wanted} but found {text[at : at + 30]!r}")


def scan_value(text: str, start: int, depth: int = 0) -> tuple[Any, int]:
    if depth > MAX_DEPTH:
        raise Unreadable(f"values are nested more than {MAX_DEPTH} deep")
    start = skip(_GAP, text, start)
    if QUOTE.match(text, start):
        return scan_string(text, start)
    if text.startswith("{{", start):  # copied from a prompt template, where braces are doubled
        value, end = scan_value(text, start + 1, depth + 1)
        if not text.startswith("}", end):
            raise unexpected(text, end, "'}'", "a '{'")
        return value, end + 1
    if text.startswith(("{", "[", "("), start):
        return _scan_container(text, start, depth)
    word = _WORD.match(text, start)
    if word and not isinstance(value := scalar(word[0]), str):
        return value, word.end()
    raise unexpected(text, start, "a value (text goes in quotes)", "the value")


def scalar(word: str) -> Any:
    """The number or constant that `word` spells, or else `word`."""
    if number := _NUMBER.fullmatch(word):
        if not any(number.groups()):
            return int(word)
        return float(word) if math.isfinite(float(word)) else word
    return _CONSTANTS.get(word.lower(), word)


def scan_string(text: str, start: int) -> tuple[str, int]:
    begin = skip(QUOTE, text, start)
    opener = text[start:begin].lstrip("rR")
    closer = re.escape(_CLOSERS.get(opener, opener))
    escaped = "" if opener.startswith("<") else r"\\.|"  # Gemma's delimiters are tokens
    body = re.compile(rf"(?s)((?:{escaped}(?!{closer}).)*+){closer}").match(text, begin)
    if not body:
        raise Unfinished("a string")
    is_raw = text[start] in "rR<"
    return body[1] if is_raw else well_formed(_ESCAPE.sub(_unescape, body[1])), body.end()


def scan_fence(text: str, opening: re.Match[str]) -> tuple[str, int]:
    """A block ends at a fence on a line of its own, or after code and before a label or the end."""
    mark, start = opening[1], opening.end()
    block_end = rf"(?:\r?\n|(?<=\n))[ \t]*+{mark}(?![\w`])|{mark}(?=\s*+(?:\Z|Observation))"
    if closing := re.compile(block_end if opening[0].endswith("\n") else mark).search(text, start):
        return text[start : closing.start()], closing.end()
    raise Unfinished("a code fence")


def _unescape(match: re.Match[str]) -> str:
    code = match[0][1:]
    if len(code) > 1 and (point := int(code[1:], 16)) <= sys.maxunicode:
        return chr(point)
    return _ESCAPED.get(code, match[0])  # as in Python, `\d` keeps its backslash


def _scan_container(text: str, start: int, depth: int) -> tuple[Any, int]:
    opener = text[start]
    closer, inside = _CLOSERS[opener], f"a {opener!r}"
    items: list[Any] = []
    at = skip(_GAP, text, start + 1)
    while not text.startswith(closer, at):
        if opener == "{":
            key, at = _scan_key(text, at)
        value, at = scan_value(text, at, depth + 1)
        items.append((key, value) if opener == "{" else value)
        at = skip(_GAP, text, at)
        if text.startswith((",", "，"), at):
            at = skip(_GAP, text, at + 1)
        elif not text.startswith(closer, at):
            raise unexpected(text, at, f"',' or {closer!r}", inside)
    return dict(items) if opener == "{" else items, at + 1


def _scan_key(text: str, start: int) -> tuple[str, int]:
    if QUOTE.match(text, start):
        key, end = scan_string(text, start)
    elif word := _WORD.match(text, start):
        key, end = word[0], word.end()
    else:
        raise unexpected(text, start, "a key", "a '{'")
    end = skip(SPACE, text, end)
    if not text.startswith((":", "：", "="), end):
        raise unexpected(text, end, "':'", "a '{'")
    return key, end + 1
