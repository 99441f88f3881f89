"""Finds the table in a sheet: its header, and which rows are no data."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from statistics import median_high

_HEAD_ROWS = 60
_NUMBER = re.compile(r"(?!(19|20)\d\d$)[-+($€£ ]*\d[\d.,' ]*[%)$€£ ]*")  # a year may be a header
_WORDS = (
    "(?:grand |sub-? ?|sous-)?tota(?:ls?|le|al|ux)|sum|summa|suma|(?:gesamt|zwischen)?summe|"
    "(?:ins)?gesamt|razem|celkem|toplam|итого?|всего|合计|总计|合計"
)
_TOTAL = re.compile(rf"(?:{_WORDS})\W*", re.IGNORECASE)
_MAYBE_TOTAL = re.compile(rf"(?:{_WORDS})\b|\S+ total$", re.IGNORECASE)
_PROSE = re.compile(r"^[*#]|^\W+$|: |\S+ \S+ \S+ \S")
_UNIT = re.compile(r"[-$€£¥%]|[(\[]\D{1,12}[)\]]|EUR|USD|kg|")


class Layout:
    def __init__(self, rows: Iterable[list[str]]) -> None:
        self._rows: Iterator[list[str]] = (list(map(str.strip, row)) for row in rows)
        self._left_out: list[list[str]] = []
        self._suspects: list[list[str]] = []
        self._doubts: list[str] = []
        self.ends_in_suspect = False
        head: list[list[str]] = []
        for row in self._rows:
            head.append(row)
            if any(row):
                head.extend(islice(self._rows, _HEAD_ROWS))
                break
        self.names: list[str] = []
        if filled := [row for row in head if any(row)]:
            self._start(head, filled)

    def body(self) -> Iterator[list[str]]:
        """The rows of data, all of one width."""
        width = len(self.names)
        held: list[list[str]] = []  # no data, unless more data follows
        after_gap = False
        for row in self._rows:
            label = next(filter(None, row), "")
            if not label or row == self.header:
                after_gap = True
                continue
            is_suspect = bool(_MAYBE_TOTAL.match(label))
            is_total = is_suspect and _has_only_figures(row)
            is_lone = width > 1 and len(row) - row.count("") == 1
            if is_total and self._has_gaps(row):
                self._left_out.append(row)
                after_gap = True
            elif (is_total and _TOTAL.fullmatch(label)) or (
                is_lone and (after_gap or held or _PROSE.search(label[:200]))
            ):
                held.append(row)
            else:
                if held:
                    self._suspects += held
                    yield from map(self._fitted, held)
                    held.clear()
                if is_suspect:
                    self._suspects.append(row)
                self.ends_in_suspect = is_suspect
                yield row if len(row) == width else self._fitted(row)
                after_gap = False
        self._left_out += held

    def confirm_total(self) -> None:
        """The last row proved to be a total, so it is no longer in doubt."""
        if self.ends_in_suspect:
            self._suspects.pop()

    def notes(self) -> list[str]:
        """Complete once the body has been read."""
        notes = self._doubts + [
            f"the row {_shown(row)} was kept, but may be a total or a remark."
            for row in self._suspects[-2:]
        ]
        if self._left_out:
            rows = ", ".join(map(_shown, self._left_out[-3:]))
            count = len(self._left_out)
            notes.append(f"{count} row(s) of totals or remarks were left out: {rows}.")
        return notes

    def _start(self, head: list[list[str]], filled: list[list[str]]) -> None:
        header = _header(filled)
        if (
            max(map(len, filled)) == 1
            and len(filled) > 2
            and not any(head[head.index(filled[0]) + 1])
        ):
            header = _header(filled[1:]) or header  # in a single column, only a gap marks a title
        self.header = header or []
        start = head.index(header) + 1 if header else 0
        if not header:
            self._doubts.append(f"there is no header: {_shown(filled[0])} was read as data.")
        self._left_out += [row for row in head[:start][:-1] if _has_number(row[1:])]
        width = max(len(row) for row in [self.header, *head[start:]] if any(row))
        labels = self.header + [""] * (width - len(self.header))
        if header and any(any(row[len(header) :]) for row in head[start:]):
            self._doubts.append("some rows have more cells than the header, and may be shifted.")
        taken: set[str] = set()
        self.unnamed = {index for index, label in enumerate(labels) if not label}
        self.names = [
            unique(" ".join(label.split()) or f"column{number}", taken)
            for number, label in enumerate(labels, 1)
        ]
        if head[start:] and any(head[start]) and all(map(_UNIT.fullmatch, head[start])):
            self._doubts.append(f"the units {_shown(head[start])} are not read as data.")
            start += 1
        self._rows = chain(head[start:], self._rows)

    def _has_gaps(self, row: list[str]) -> bool:
        return len(row) - row.count("") < len(self.names) - len(self.unnamed)

    def _fitted(self, row: list[str]) -> list[str]:
        width = len(self.names)
        if any(row[width:]):
            raise ValueError(f"the row {_shown(row)} has more cells than the header")
        return row[:width] + [""] * (width - len(row))


def unique(name: str, taken: set[str]) -> str:
    """The name, numbered if it is taken. It is taken afterwards."""
    candidate, number = name, 1
    while candidate.lower() in taken:
        number += 1
        candidate = f"{name}_{number}"
    taken.add(candidate.lower())
    return candidate


def _header(rows: list[list[str]]) -> list[str] | None:
    """The first full row, unless a row of labels with a few blanks comes just before it."""
    sizes = [len(row) - row.count("") for row in rows]
    usual = median_high([size for size in sizes if size > 1] or [1])
    index = next(index for index, size in enumerate(sizes) if size >= usual)
    is_data = _has_number(rows[index])
    for above in reversed(range(index)):
        row, size = rows[above], sizes[above]
        is_labels = not _has_number(row) and not row[0].endswith(":")
        if is_labels and (size * 2 >= usual if is_data else size >= max(3, usual - 1)):
            return row
        if not is_data:
            break
    figures = {
        at for row in rows[index + 1 :] for at, cell in enumerate(row) if _has_number([cell])
    }
    is_labelled = any(
        cell and not _has_number([cell]) for at, cell in enumerate(rows[index]) if at in figures
    )
    return rows[index] if not is_data or is_labelled else None


def _has_number(row: list[str]) -> bool:
    return any(_NUMBER.fullmatch(cell[:40]) for cell in row)


def _has_only_figures(row: list[str]) -> bool:
    cells = list(filter(None, row))[1:]
    return all(re.fullmatch(r"[\W\d]+(?:[A-Z]{3})?", cell[:40]) for cell in cells)


def _shown(row: list[str]) -> str:
    return repr(" | ".join(filter(None, row))[:70])
