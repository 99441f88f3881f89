"""Separates what a reasoning model thought from what it said."""

import re

_OPENING = re.compile(r"\s*+(?:Thought:\s*+)?(?:<think(?:ing)?>|\[THINK\])")
_CLOSING = re.compile(r"(?<!`)(?:</think(?:ing)?>|\[/THINK\])\s*")
_MID_SENTENCE = re.compile(r"[^\s.!?。] +\Z|['‘“]\Z")
_QUOTES = [
    re.compile(mark)
    for mark in ("`", r'(?<!\\)"', "'''", r"(?<=[=(])'|(?<=: )'|'(?=[,)}])", "</?parameter")
]


def split_reasoning(text: str) -> tuple[str, str]:
    """The reasoning and the rest. A tag that the reply only quotes stays where it is."""
    if "<think" not in text and "</think" not in text and "THINK]" not in text:
        return "", text
    thoughts, position = [], 0
    while opening := _OPENING.match(text, position):
        closing = _CLOSING.search(text, opening.end())
        thoughts.append(text[opening.end() : closing.start() if closing else None].strip())
        position = closing.end() if closing else len(text)
    if thoughts:
        return "\n".join(filter(None, thoughts)), text[position:]
    if closing := _CLOSING.search(text):  # the chat template may have opened the block
        before, after = text[: closing.start()], text[closing.end() :]
        if not _is_quoted(before, after):
            return before.strip(), after
    return "", text


def _is_quoted(before: str, after: str) -> bool:
    if "<think" in before or "[THINK]" in before or _MID_SENTENCE.search(before[-8:]):
        return True
    return any(len(mark.findall(before)) % 2 and len(mark.findall(after)) % 2 for mark in _QUOTES)
