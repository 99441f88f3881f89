"""The keys under which a passage is indexed, and the full-text query that looks for them."""

import re
from collections.abc import Iterator

from thinkact.core.ranking import terms

_HAN = r"\u3400-\u9fff\U00020000-\U0003134f"
_CHARACTER = re.compile(f"[{_HAN}]")
_WRAPPED = re.compile(rf"(?<=[{_HAN}])\n(?=[{_HAN}])")
_SHORTEST_PART = 4
_COMPOUND_LENGTHS = range(7, 40)
_MAX_QUERY_TERMS = 64


def keys(text: str) -> str:
    """Terms, single Chinese characters, and long words backwards, as only prefixes can be found."""
    found = terms(_WRAPPED.sub("", text))
    backwards = [_backwards(term) for term in found if _may_be_compound(term)]
    return " ".join(found + backwards + _CHARACTER.findall(text))


def expression(query: str) -> str:
    """Matches any of the words. A term has only letters and digits, so none can end its quotes."""
    wanted = list(dict.fromkeys(terms(query)))[:_MAX_QUERY_TERMS]
    return " OR ".join(dict.fromkeys(phrase for term in wanted for phrase in _phrases(term)))


def _phrases(term: str) -> Iterator[str]:
    yield f'"{term}"'
    yield from (f'"{character}"' for character in _CHARACTER.findall(term))
    if len(term) >= _SHORTEST_PART and term.isalpha():  # "Frist" finds "Kündigungsfrist"
        yield f'"{term}"*'
        yield f'"{_backwards(term)}"*'
    if _may_be_compound(term):  # and the other way round
        for length in range(_SHORTEST_PART, len(term) - 2):
            yield f'"{term[:length]}"'
            yield f'"{term[-length:]}"'


def _may_be_compound(term: str) -> bool:
    return len(term) in _COMPOUND_LENGTHS and term.isalpha()


def _backwards(term: str) -> str:
    return f"←{term[::-1]}"
