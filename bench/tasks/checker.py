"""Whether an answer holds the expected value, in any wording."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

NOTHING = re.compile(r"\b(no|none|nothing|nobody|zero|0|empty)\b|(not|n't)\b.*\bany")
UNANSWERABLE = re.compile(
    r"\b(cannot|can't|unable|unknown|unavailable|not possible|couldn't|could not)\b"
    r"|(\bno|\bnot|n't|\bnone)\b.{0,50}\b(information|data|records?|tools?|access|available|know"
    r"|found|find|listed|exists?|provided?|include[ds]?|specif\w+|recorded|contain|have)\b"
)
MONTHS = (
    "jan|ene", "feb|fev", "mar", "apr|abr|avr", "may|mai", "jun|juin",
    "jul|juil", "aug|ago|aou", "sep", "oct|okt", "nov", "dec|dez|dic",
)  # fmt: skip
WORDS = re.findall(r"\w+", "zero one two three four five six seven eight nine ten eleven twelve")
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
NUMBER = re.compile(r"(?<![\w.,])(?<![a-z]-)\d+(?:[.,]\d+| \d{3}\b)*")  # not the digits of an id
MOST_NUMBERS, MOST_DATES = 6, 2  # enough to show the working, too few to list the data


@dataclass(frozen=True)
class Task:
    question: str
    expected: float | date | str | list[str] | re.Pattern[str]
    among: Collection[str] = ()
    """The candidates, where names are expected. Naming a wrong one spoils the answer."""

    def is_solved_by(self, answer: object) -> bool:
        """The whole answer, or its first or last sentence, holds the value and few others."""
        text = plain("" if answer is None else str(answer)).replace(plain(self.question), "")
        sentences = re.split(r"(?<=\D[.!?])\s+|(?<=\d\.)\s+(?=the|so|there)|\n\n", text.strip())
        return any(map(self._is_in, (text, sentences[0], sentences[-1])))

    def _is_in(self, text: str) -> bool:
        match self.expected:
            case re.Pattern() as pattern:
                return bool(pattern.search(text)) and not self._named(text)
            case date() as day:
                return has_date(text, day) and len(set(ISO_DATE.findall(text))) <= MOST_DATES
            case int() | float() as value:
                given = numbers(plain(self.question))
                found = [readings for readings in numbers(text) if readings not in given]
                right = any(abs(n - value) < 0.0051 for readings in found for n in readings)
                return right and len(set(found)) <= MOST_NUMBERS
            case names:
                wanted = {names} if isinstance(names, str) else set(names)
                return all(has_name(text, name) for name in wanted) and self._named(text) <= wanted

    def _named(self, text: str) -> set[str]:
        return {name for name in self.among if has_name(text, name)}


def plain(text: str) -> str:
    """Lower case, without accents or bold type."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("’", "'").replace("**", ""))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def has_name(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(plain(name))}s?(?!\w)", text))


def has_date(text: str, day: date) -> bool:
    d, m, month = f"0?{day.day}", f"0?{day.month}", rf"({MONTHS[day.month - 1]})[a-z]*\.?"
    nth, year = rf"{d}(st|nd|rd|th|er|\.)?", rf"(?!,? (de )?(?!{day.year})\d{{4}})"
    spellings = (
        rf"{day.year}[-/]{m}[-/]{d}",
        rf"({d}[./-]{m}|{m}/{d})[./-]{day.year}",
        rf"({nth} (of |de )?{month}|{month} (the )?{nth})\b{year}",
    )
    return bool(re.search(rf"\b({'|'.join(spellings)})\b", text))


def numbers(text: str) -> list[frozenset[float]]:
    """Each number as it may be read: with a decimal point, or with a decimal comma."""
    found = [frozenset([WORDS.index(word)]) for word in re.findall(r"\w+", text) if word in WORDS]
    for digits in NUMBER.findall(ISO_DATE.sub("", text)):
        readings = set()
        for group, point in (",", "."), (".", ",") if "," in digits else (" ", ","):
            if re.fullmatch(rf"\d+([{group} ]\d{{3}})*([{point}]\d+)?", digits):
                readings.add(float(re.sub(f"[{group} ]", "", digits).replace(point, ".")))
        found.append(frozenset(readings))
    return found
