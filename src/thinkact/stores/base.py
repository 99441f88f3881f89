"""Where journals are kept."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from thinkact.core.events import Row, RunStarted


class Lease(ABC):
    """The sole right to write one run's journal."""

    @abstractmethod
    async def append(self, position: int, rows: Sequence[Row], *, durable: bool) -> None:
        """Stores `rows` from `position` on, all or none. Rows that are there already are skipped.

        Once this returns they outlive the process and, if `durable`, a power cut.
        """

    @abstractmethod
    async def release(self) -> None: ...


class Store(ABC):
    @abstractmethod
    async def create(self, first: RunStarted) -> Lease:
        """Starts a journal with this row. Raises `UsageError` if its id is taken."""

    @abstractmethod
    async def claim(self, run_id: str) -> Lease:
        """Raises `RunNotFound`, or `RunBusy` while a live process holds the lease."""

    @abstractmethod
    async def read(self, run_id: str, position: int = 0) -> list[Row]:
        """The journal from `position` on. Raises `RunNotFound`."""

    @abstractmethod
    async def remember(self, key: str, origin: str, value: bytes) -> None:
        """Adds JSON to a list that outlasts runs, such as a session's turns. Once per `origin`."""

    @abstractmethod
    async def recall(self, key: str) -> list[bytes]:
        """The list under `key`, oldest first."""
