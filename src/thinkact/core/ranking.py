"""Finds the texts that a query is about, by their words alone."""

import heapq
import math
import re
import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, compress

from Stemmer import Stemmer  # type: ignore[import-not-found]

Field = tuple[str, float]
"""A text, and how much each of its words counts."""

# Thai, kana, Han and Hangul, in which spaces do not mark off the words.
_UNSPACED = r"\u0e01-\u0e4e\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"
_INDIC = r"\u0900-\u0963\u0966-\u0dff"  # their vowel signs are not \w
_WORD = re.compile(rf"[{_UNSPACED}]+|[{_INDIC}]+|[^\W_{_UNSPACED}]+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_IS_CYRILLIC = re.compile(r"[\u0400-\u04ff]").match
_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[a-zA-Z]{2})(?=\d)")
_ACCENT = re.compile(r"[\u0300-\u036f]")
_LONGEST_CACHED = 40
_SHORTEST_STEM = 4
_PREFIX = 4
_SATURATION = 2.0
_LENGTH_PENALTY = 0.75


def terms(text: str) -> list[str]:
    """The words in the form in which they are compared: "getCafés" gives "get" and "cafe"."""
    found: list[str] = []
    for word in _WORD.findall(unicodedata.normalize("NFKC", text)):
        found += _cached_terms(word) if len(word) <= _LONGEST_CACHED else _word_terms(word)
    return found


def _word_terms(word: str) -> list[str]:
    if _IS_UNSPACED(word):
        return [word[start : start + 2] for start in range(max(1, len(word) - 1))]
    return [_stem(part.casefold()) for part in _JOINT.split(word)]


_cached_terms = lru_cache(maxsize=2**16)(_word_terms)


def _stem(word: str) -> str:
    # A stemmer is cheap to make, and must not be shared between threads.
    if _IS_CYRILLIC(word):
        return str(Stemmer("russian", 0).stemWord(word))
    plain = _ACCENT.sub("", unicodedata.normalize("NFD", word))
    # One word does not tell its language, so it loses the endings of both.
    english = Stemmer("english", 0).stemWord(plain)
    german = Stemmer("german", 0).stemWord(english)
    return str(german if len(german) >= _SHORTEST_STEM else english)


class Ranker:
    """BM25 over documents made of weighted fields."""

    def __init__(self, documents: Iterable[Iterable[Field]]) -> None:
        counted = [_counts(fields) for fields in documents]
        lengths = [sum(counts.values()) for counts in counted]
        usual_length = sum(lengths) / len(lengths) if any(lengths) else 1
        holders = Counter(chain.from_iterable(counted))
        rarity = {key: math.log((len(counted) + 1) / (n + 0.5)) for key, n in holders.items()}
        self._size = len(counted)
        self._postings = {key: (array("I"), array("f")) for key in holders}
        for position, (counts, length) in enumerate(zip(counted, lengths, strict=True)):
            damping = _SATURATION * (1 + _LENGTH_PENALTY * (length / usual_length - 1))
            for key, count in counts.items():
                positions, scores = self._postings[key]
                positions.append(position)
                scores.append(rarity[key] * count / (count + damping))

    def best(self, query: Iterable[Field], limit: int) -> list[int]:
        """The positions of the documents that match, best first."""
        weights: defaultdict[str, float] = defaultdict(float)
        for text, weight in query:
            for key in dict.fromkeys(_keys(text)):
                weights[key] += weight
        totals = [0.0] * self._size
        for key, weight in weights.items():
            for position, score in zip(*self._postings.get(key, ()), strict=True):
                totals[position] += weight * score
        matching = compress(range(self._size), totals)
        return heapq.nlargest(limit, matching, key=totals.__getitem__)


def _counts(fields: Iterable[Field]) -> dict[str, float]:
    counts: defaultdict[str, float] = defaultdict(float)
    for text, weight in fields:
        for key in _keys(text):
            counts[key] += weight
    return counts


def _keys(text: str) -> list[str]:
    """Each term, and its beginning, by which "calc" finds "calculate"."""
    whole = terms(text)
    return whole + [f"{term[:_PREFIX]}*" for term in whole if len(term) >= _PREFIX]
