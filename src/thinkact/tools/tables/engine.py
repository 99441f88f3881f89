"""What the three database engines have in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

SAMPLE_ROWS = 20
Row = Sequence[Any]
Result = tuple[list[str], Iterable[Row]]


class Rejected(Exception):
    """The engine's own words on why a query failed."""


@dataclass
class Table:
    name: str
    columns: dict[str, str]
    """Each type by its column's name. All names are spelled as a query must spell them."""
    sample: Sequence[Row] = ()
    notes: list[str] = field(default_factory=list)
    """What was left out or assumed in reading it."""
    alias: str = ""

    def is_named_in(self, query: str) -> bool:
        names = "|".join(re.escape(name.strip('"')) for name in (self.name, self.alias) if name)
        return bool(re.search(rf"(?<!\w)(?:{names})(?!\w)", query, re.IGNORECASE))


class Engine(ABC):
    """It keeps no connection between calls, so no query can leave anything for the next."""

    dialect: str

    @abstractmethod
    def tables(self) -> list[Table]:
        """Raises `UsageError` if the source cannot be read."""

    @abstractmethod
    def select(self, query: str, seconds: float | None) -> AbstractContextManager[Result]:
        """The column names and a stream of rows. Raises `Rejected`."""

    def notes(self, query: str) -> list[str]:
        """What the reader of this query's result should know."""
        return []

    def cancel(self) -> None:  # noqa: B027
        """Stops the work that would outlast this process."""


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
