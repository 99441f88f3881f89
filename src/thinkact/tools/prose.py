"""Cuts other people's text down to what a model needs to read."""

import re

_END = re.compile(r"""[.!?]["'”’»)\]]?(?= )|[。！？।؟۔][」』”’）]?""")
_ABBREVIATION = re.compile(
    r"\b(?:[^\W\d]|Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Col|Lt|Rev|Nos?|Nr|Vol|vs|ca|approx|bzw)\.$"
)
_ORDINAL_DAY = re.compile(r"\b(?:am|vom|zum|dem|den|im|des) \d\d?\.$|[*†] \d\d?\.$")


def clip(text: str, length: int) -> str:
    """On one line, so that it cannot pass for the next entry of a list."""
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def sentences(paragraph: str) -> list[str]:
    text = " ".join(paragraph.split())
    found, start = [], 0
    for end in _END.finditer(text):
        before = text[max(end.end() - 10, 0) : end.end()]
        runs_on = end[0][0] in ".!?" and text[end.end() + 1].islower()
        if not (runs_on or _ABBREVIATION.search(before) or _ORDINAL_DAY.search(before)):
            found.append(text[start : end.end()].strip())
            start = end.end()
    return [*found, text[start:].strip()] if start < len(text) else found
