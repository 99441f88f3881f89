"""Gives columns of text their types. A column converts only if every value in it does."""

import re
from dataclasses import dataclass, field
from typing import Any

from thinkact.tools.tables.engine import quoted
from thinkact.tools.tables.layout import Layout

RAW = '"thinkact raw"'
_NEVER_TEXT = "'n/a', '#n/a', 'null', '\\n', '#div/0!', '#value!', '#ref!'"
_MISSING = (
    _NEVER_TEXT
    + ", 'na', 'n.a.', 'nan', 'none', 'nil', '-', '--', '–', '—', '?', '.', 'k.a.', 'н/д'"
)
_UNIT = r"(?:US|R)?\p{Sc}|%|USD|EUR|GBP|CHF|RUB|JPY|PLN|руб\.?|zł|Kč|kr\.?"
_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_NOT_AMOUNTS = rf"\+\d{{9,}}|{_OCTET}(?:\.{_OCTET}){{3}}"  # phone numbers and IP addresses
_PLAIN = r"-?(?:0|[1-9]\d{0,17})"
_AMBIGUOUS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_WHOLE = r"0|[1-9]\d{0,17}|[1-9]\d{0,2}(?:[G]\d{2,3})*[G]\d{3}"  # G groups, D is the decimal mark
_NUMBER = rf"[-+]?(?:(?:{_WHOLE})(?:[D]\d+)?|[D]\d+)(?:[eE][-+]\d\d?|e\d\d?)?"
_POINT = _NUMBER.replace("G", ", ").replace("D", ".")
_COMMA = _NUMBER.replace("G", ". ").replace("D", ",")
_NAMED_MONTHS = [
    form.replace("%b", month)
    for month in ("%b", "%B")
    for form in ("%d %b %Y", "%d-%b-%y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y")
]
_CLEAR_DATES = ["%d.%m.%y", "%d.%m.%Y", "%Y/%m/%d", "%Y.%m.%d", *_NAMED_MONTHS]
_DAY_FIRST = ["%d/%m/%y", "%d/%m/%Y", "%d-%m-%Y"]
_MONTH_FIRST = ["%m/%d/%y", "%m/%d/%Y", "%m-%d-%Y"]
_DATE_NAME = re.compile("date|datum|day|fecha|дата", re.IGNORECASE)
_SERIAL = r"[34]\d{4}(?:[.,]\d+)?"
_TIMES = "", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"


@dataclass
class _Column:
    db: Any
    source: str
    name: str
    notes: list[str] = field(default_factory=list)
    marks: set[str] = field(default_factory=set)
    """The decimal marks that its values prove."""
    is_number: bool = False

    def __post_init__(self) -> None:
        self.value = _null_if(self.source, _MISSING)
        self.digits = self.value
        self.is_empty = not self.example()
        self.is_whole = self._all(_matches(self.value, _PLAIN))
        self.is_number = self.is_whole or self._survey_numbers()

    def expression(self, decimal: str) -> str:
        if (
            self.is_number
            and _DATE_NAME.search(self.name)
            and self._all(_matches(self.value, _SERIAL))
        ):
            self._note(
                f"may hold Excel's day numbers, such as {self.example()}. "
                "Add them to DATE '1899-12-30' to get dates."
            )
        if self.is_whole:
            return f"{self.value}::BIGINT"
        if self.is_number:
            return self._number(decimal)
        if self._all(f"lower({self.value}) IN ('true', 'false')"):
            return f"{self.value}::BOOLEAN"
        return self._date() or self._text()

    def example(self, condition: str = "true") -> str:
        query = f"SELECT {self.source} FROM {RAW} WHERE {self.value} NOT NULL AND ({condition})"
        found = self.db.execute(f"{query} LIMIT 1").fetchone()
        return found[0][:40] if found else ""

    def _all(self, condition: str) -> bool:
        return not (self.is_empty or self.example(f"NOT ({condition})"))

    def _note(self, text: str) -> None:
        self.notes.append(f"column {self.name!r} {text}")

    def _survey_numbers(self) -> bool:
        is_bare = self._all(_matches(self.value, r"-?[\d.,]+"))
        if not is_bare:
            self.digits = _bare(self.value)
        point, comma = _matches(self.digits, _POINT), _matches(self.digits, _COMMA)
        if not self._all(f"{point} OR {comma}") or self._all(_matches(self.value, _NOT_AMOUNTS)):
            return False
        if not is_bare:
            listing = (
                f"SELECT DISTINCT regexp_extract({self.value}, '{_UNIT}') FROM {RAW} ORDER BY 1"
            )
            units = [unit for (unit,) in self.db.execute(listing).fetchall() if unit]
            if len(units) > 1:
                self._note(f"mixes {' and '.join(units)}, so it is text.")
                return False
            if units:
                self._note(f"is in {units[0]}.")
        proofs = {".": f"NOT {comma}", ",": f"NOT {point}"}
        self.marks = {mark for mark, proof in proofs.items() if self.example(proof)}
        return True

    def _number(self, decimal: str) -> str:
        if len(self.marks) == 1:
            (decimal,) = self.marks
        elif doubtful := self.example(_matches(self.digits, _AMBIGUOUS)):
            self._note(
                f"is ambiguous: in {doubtful!r} the mark may be for decimals or thousands. "
                f"{decimal!r} was taken as the decimal mark. Say so in the answer."
            )
        readings = {
            ".": f"replace({self.digits}, ',', '')",
            ",": f"replace(replace({self.digits}, '.', ''), ',', '.')",
        }
        text = readings.pop(decimal)
        if len(self.marks) > 1:
            fits = _matches(self.digits, _POINT if decimal == "." else _COMMA)
            text = f"if({fits}, {text}, {readings.popitem()[1]})"
        text = f"replace({text}, ' ', '')"
        return f"{text}::{'BIGINT' if self._all(_matches(text, _PLAIN)) else 'DOUBLE'}"

    def _date(self) -> str:
        if not self._all(_matches(self.value, r"\w+[-./ ]\w+,?[-./ ]\d{2,4}(?:[ T].*)?")):
            return ""
        if self.example(_matches(self.value, r"(?:\d\.\d+|\d+\.\d)\.\d\d?")):
            return ""  # such as the version 1.2.10
        day, month = _moment(self.value, _DAY_FIRST), _moment(self.value, _MONTH_FIRST)
        readings = [each for each in (day, month) if self._all(f"{each} NOT NULL")]
        if len(readings) == 2 and (doubtful := self.example(f"{day} != {month}")):
            self._note(
                f"is ambiguous: {doubtful!r} may have the day or the month first, so it is text. "
                "Say which you assume, and convert it with strptime."
            )
        elif readings:
            has_time = self.example(f"contains({self.value}, ':')")
            if zoned := self.example(_matches(self.value, r".*:\d\d(?:\.\d+)? ?[-+][\d:]+")):
                self._note(f"is text, to keep the time zone of {zoned!r}.")
                return ""
            return readings[0] if has_time else f"{readings[0]}::DATE"
        else:
            stray = self.example(f"{day} IS NULL")
            if self.example(f"coalesce({day}, {month}) NOT NULL"):
                self._note(f"is text, since {stray!r} is no date in the form of the others.")
        return ""

    def _text(self) -> str:
        has_digit = _matches(self.value, r"[^\pL]*\d[^\pL]*")
        first = f"SELECT * FROM {RAW} WHERE {self.value} NOT NULL LIMIT 100"
        (share,) = self.db.execute(f"SELECT avg({has_digit}::INT) FROM ({first})").fetchone()
        if (share or 0) > 0.6 and (stray := self.example(f"NOT {has_digit}")):
            self._note(f"is text, since it holds {stray!r}. Use TRY_CAST to calculate.")
        return _null_if(self.source, _NEVER_TEXT)


def create(db: Any, table: str, layout: Layout, decimal: str) -> list[str]:
    """Makes `table` from `RAW`, and says what was assumed. `decimal` is the likelier mark."""
    every = [_Column(db, f"c{index}", name) for index, name in enumerate(layout.names)]
    kept = [each for at, each in enumerate(every) if not (each.is_empty and at in layout.unnamed)]
    if len(proven := {mark for column in kept for mark in column.marks}) == 1:
        (decimal,) = proven
    typed = ", ".join(f"{each.expression(decimal)} AS {quoted(each.name)}" for each in kept)
    db.execute(f"CREATE TABLE {table} AS SELECT {typed} FROM {RAW}")
    notes = [note for column in kept for note in column.notes]
    notes.sort(key=lambda note: "ambiguous" not in note)
    return _check_last_row(db, table, kept, layout) + notes


def _check_last_row(db: Any, table: str, columns: list[_Column], layout: Layout) -> list[str]:
    """A last row that adds up the others goes, unless its label looks like data."""
    (count,) = db.execute(f"SELECT count(*) FROM {table}").fetchone()
    is_telling = count > (2 if layout.ends_in_suspect else 3)  # 1, 2, 3 adds up by chance
    last = f"FROM {table} WHERE rowid = {count - 1}"
    for column in columns:
        name = quoted(column.name)
        whole = f"(SELECT sum({name}) FROM {table})"
        check = f"SELECT {name} != 0 AND abs(2 * {name}::DOUBLE - {whole}) < 0.005"
        if is_telling and column.is_number and db.execute(f"{check} {last}").fetchone()[0]:
            is_total = layout.ends_in_suspect or db.execute(last).fetchone()[0] is None
            if is_total:
                db.execute(f"DELETE {last}")
                layout.confirm_total()
            fate = "was left out as a total" if is_total else "may be a total, but was kept"
            return [f"the last row's {column.name!r} is the sum of the others: it {fate}."]
    return []


def _null_if(text: str, words: str) -> str:
    return f"(CASE WHEN lower({text}) NOT IN ({words}) THEN {text} END)"


def _matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, '{pattern}')"


def _bare(text: str) -> str:
    """Without units, with plain spaces between digits, and with any minus in front."""
    text = f"translate({text}, '０１２３４５６７８９．，－％', '0123456789.,-%')"
    text = rf"regexp_replace({text}, '\pZ*(?:{_UNIT})\pZ*', '')"
    text = f"translate({text}, '−\u00a0\u202f\u2009’''', '-     ')"
    return rf"regexp_replace({text}, '^\((.+)\)$|^(.+)-$', '-\1\2')"


def _moment(text: str, order: list[str]) -> str:
    formats = [date + time for date in order + _CLEAR_DATES for time in _TIMES]
    iso = f"CASE WHEN {_matches(text, '[0-9]{4}-.*')} THEN try_cast({text} AS TIMESTAMP) END"
    return f"coalesce({iso}, try_strptime({text}, {formats}))"
