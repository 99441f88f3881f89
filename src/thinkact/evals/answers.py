"""Scorers that compare an answer's text with the one expected, or with any in a list."""

import functools
import math
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Callable
from typing import Any

from thinkact.core.codec import as_text

_ARTICLES = "a", "an", "the"
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_UNSPACED = r"\u0e01-\u0e4e\u3041-\u30ff\u3400-\u9fff"  # Thai, kana and Han
_WORD = re.compile(rf"(?:(?<!\w)-)?\d+(?:\.\d+)*|[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+")
_NUMBER = re.compile(
    r"""(?P<minus>(?<![\w)])[-−][$€£]?)?
    (?: (?P<whole>[1-9]\d{0,2}(?P<group>[,.'’\u00a0\u202f])\d{3}(?:(?P=group)\d{3}){0,9})
        (?!\d)(?:(?!(?P=group))[.,](?P<part>\d+))?
      | (?P<plain>(?:\d+(?:[.,]\d+)?|(?<![\w.])\.\d+)(?:[eE][-+]?\d+)?) )""",
    re.VERBOSE,
)


def alternatives(expected: Any) -> list[str]:
    return [as_text(each) for each in (expected if isinstance(expected, list) else [expected])]


def _best(compare: Callable[[str, str], float]) -> Callable[[Any, Any], float]:
    @functools.wraps(compare)
    def scorer(answer: Any, expected: Any) -> float:
        scores = (compare(as_text(answer), each) for each in alternatives(expected))
        return float(max(scores, default=0))

    return scorer


@_best
def exact(answer: str, expected: str) -> float:
    """HotpotQA's exact match: equal but for case, punctuation, articles and spacing."""
    return _normalised(answer) == _normalised(expected)


@_best
def f1(answer: str, expected: str) -> float:
    """HotpotQA's F1 over words, with no part marks for a yes or a no."""
    given, wanted = _normalised(answer), _normalised(expected)
    if given != wanted and any(x in (["yes"], ["no"], ["noanswer"]) for x in (given, wanted)):
        return 0
    shared = (Counter(given) & Counter(wanted)).total()
    return shared and 2 * shared / (len(given) + len(wanted))


@_best
def contains(answer: str, expected: str) -> float:
    """As whole words, so that "no" is not found in "north", nor 5 in 3.5."""
    given, wanted = _words(answer), _words(expected)
    if not wanted:
        return expected.strip() in answer
    if set(wanted).difference(_ARTICLES):  # a lone "A" may be a choice or a grade
        given, wanted = ([w for w in words if w not in _ARTICLES] for words in (given, wanted))
    return f" {' '.join(wanted)} " in f" {' '.join(given)} "


@_best
def number(answer: str, expected: str) -> float:
    """The last number in the answer."""
    given = numbers_in(answer)
    return bool(given) and math.isclose(given[-1], expected_number(expected))


@_best
def pattern(answer: str, expected: str) -> float:
    """A regular expression, found anywhere in the answer."""
    return bool(re.search(expected, answer))


def expected_number(expected: str) -> float:
    found = numbers_in(expected.rpartition("####")[2])  # as GSM8K marks the end of its working
    if len(found) != 1:
        raise ValueError(f"{expected!r:.60} is not one number")
    return found[0]


def is_number(expected: str) -> bool:
    return bool(_NUMBER.fullmatch(expected.strip("$€£% ")))


def numbers_in(text: str) -> list[float]:
    return [_value(found) for found in _NUMBER.finditer(text.replace("{,}", ","))]


def _value(found: re.Match[str]) -> float:
    if found["plain"]:
        digits = found["plain"].replace(",", ".")
    elif found["whole"].count(".") == 1 and not found["part"]:  # 1.234 has a decimal point
        digits = found["whole"]
    else:
        digits = f"{found['whole'].replace(found['group'], '')}.{found['part'] or 0}"
    return -float(digits) if found["minus"] else float(digits)


def _normalised(text: str) -> list[str]:
    return re.sub(r"\b(?:a|an|the)\b", " ", text.lower().translate(_NO_PUNCTUATION)).split()


def _words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text).casefold()
    return _WORD.findall(re.sub(r"(?<=\d),(?=\d{3})|(?<=\b[a-z])\.(?=[a-z]\b)", "", plain))
