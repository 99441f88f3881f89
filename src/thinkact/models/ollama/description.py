"""What Ollama's /api/show says of a model."""

import re
from typing import Any

from msgspec import Struct

_COUNT = re.compile(r"(\d{1,4}(?:\.\d+)?)([KMBT])")


class Details(Struct, frozen=True):
    parameter_size: str = ""


class Description(Struct, frozen=True):
    """Empty for a server that does not say."""

    capabilities: list[str] | None = None
    details: Details = Details()
    model_info: dict[str, Any] | None = None
    parameters: str = ""
    """The PARAMETER lines of its Modelfile."""

    def has(self, capability: str) -> bool:
        return capability in (self.capabilities or ())

    def lacks(self, capability: str) -> bool:
        return bool(self.capabilities) and not self.has(capability)

    @property
    def longest_window(self) -> int | None:
        architecture = (self.model_info or {}).get("general.architecture")
        return self._number(f"{architecture}.context_length")

    @property
    def chosen_window(self) -> int | None:
        found = re.search(r"^num_ctx +(\d{1,9})$", self.parameters, re.MULTILINE)
        return int(found[1]) if found else None

    def sets(self, parameter: str) -> bool:
        return any(line.startswith(f"{parameter} ") for line in self.parameters.splitlines())

    @property
    def parameter_count(self) -> float | None:
        found = _COUNT.fullmatch(self.details.parameter_size)
        rounded = float(found[1]) * 1000 ** " KMBT".index(found[2]) if found else None
        return self._number("general.parameter_count") or rounded

    def _number(self, key: str) -> int | None:
        value = (self.model_info or {}).get(key)
        return value if isinstance(value, int) and value > 0 else None
