"""Finds `Thought:`, `Action:` and the other labels, however they are dressed."""

import re
from collections.abc import Iterator

Label = re.Match[str]
"""Its `lastgroup` is its kind: thought, input, action, observation, answer or question."""

_WORDS = (
    r"(?:(?P<thought>thought|reasoning)"
    r"|(?P<input>(?:action|tool)[ _-]?(?:\d{1,3} )?(?:inputs?|arguments|args|parameters))"
    r"|(?P<action>actions?|act|tool(?:[ _](?:name|call))?)"
    r"|(?P<observation>observation|tool[ _](?:output|result|response))"
    r"|(?P<answer>(?:final[ _-]?)?answer|final response)"
    r"|(?P<question>question))"
)
_COLON = (
    r"(?: ?#?\d{1,3})?[*_`\]]{0,3} ?[:：]"
    r"(?:(?:\*{1,3}|__)(?!\S)|\*\*(?![^\n*]{1,200}\*\*))?"  # unless it opens bold text
)
_AT_LINE_START = re.compile(
    r"(?im)^[ \t\ufeff]*+(?:(?:#{1,6}|[-*•>]|\d{1,2}[.)]|step \d{1,2}[.:]) ++){0,2}[*_`\[]{0,3}"
    rf"{_WORDS}(?:{_COLON}|[*_]{{0,3}}[ \t\r]*+$)"
)
_IN_LINE = re.compile(
    r"(?:(?<=[.!?。])|(?<=\w )(?=Action: [\w ]{1,64}Action Input))[ \t]{0,3}\*{0,2}"
    rf"(?:(?P<action>Action)|(?P<answer>Final Answer)){_COLON}"
)
INPUT = re.compile(
    r"(?i)(?:\s*+Thought:[^\n]*+)?[\s,;|*_`#>-]*+"
    r"(?:\d{1,2}[.)] [*_]{0,2})?(?:with )?(?:(?:action|tool)[ _-]?(?:\d{1,3} )?)?"
    rf"(?:inputs?|arguments|args|parameters)(?:{_COLON}|\*{{0,2}}(?=\r?\n))"
)
OBSERVATION = re.compile(rf"[ \t]\*{{0,2}}Observation{_COLON}")


def next_label(text: str, start: int, *, in_code: bool = False) -> Label | None:
    """With `in_code`, passes over lines that a program may hold, such as `answer: int = 1`."""
    for label in _AT_LINE_START.finditer(text, start):
        word = label[label.lastgroup or 0]
        is_marked = label[0].rstrip("*_").endswith((":", "：")) or not label[0].strip().isalpha()
        if is_marked and not (in_code and (word.islower() or label[0].startswith("# "))):
            return label
    return None


def labels(text: str) -> Iterator[Label]:
    """Every label in order, with those that follow a sentence on its line."""
    position = 0
    while True:
        label = next_label(text, position)
        yield from _IN_LINE.finditer(text, position, label.start() if label else len(text))
        if not label:
            return
        yield label
        position = label.end()
