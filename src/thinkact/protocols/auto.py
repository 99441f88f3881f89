"""The default protocol: whichever of the others the model does best with."""

from dataclasses import dataclass
from functools import cache

from thinkact.models.base import Model
from thinkact.protocols.base import Protocol
from thinkact.protocols.native import NativeProtocol


@dataclass(frozen=True)
class AutoProtocol(NativeProtocol):
    """Text on a model known to be small, else native until the server refuses it."""

    name = "auto"

    def suited_to(self, model: Model) -> Protocol:
        return _text() if model.small or model.learned.refuses_tools else self


@cache
def _text() -> Protocol:
    from thinkact.protocols.text import TextProtocol  # slow to load, with its reader and aids

    return TextProtocol()
