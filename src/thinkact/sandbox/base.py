"""What the `python` tool and the code protocol need of a sandbox."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from thinkact.core.errors import UsageError


class Sandbox(ABC):
    """Code in it changes nothing outside it, so it needs no approval and can be run again."""

    @property
    @abstractmethod
    def description(self) -> str:
        """One short sentence for the model: what code can and cannot use."""

    @property
    @abstractmethod
    def command(self) -> Sequence[str]:
        """Starts a worker. See `worker.py` for what it must do."""

    @abstractmethod
    async def prepare(self) -> None:
        """One-time set-up. Raises `SetupError` if this sandbox cannot be had."""

    @staticmethod
    def _whole(name: str, value: int, allowed: range) -> int:
        if not isinstance(value, int) or value not in allowed:
            raise UsageError(
                f"{name} must be a whole number from {allowed[0]} to {allowed[-1]}, not {value!r}."
            )
        return value
