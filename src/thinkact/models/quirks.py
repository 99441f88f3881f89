"""What a server turns out to refuse, as phrases such as "no stop" or "no temperature=3"."""

import re
from collections.abc import Iterator

from thinkact.core.codec import Json
from thinkact.models.faults import Fault

NO_OLD_REASONING = "none of its earlier reasoning"
"""Lasts for one conversation only: the signatures in the next may well be good."""

_UNSUPPORTED = r"support|unknown|unrecogni[sz]ed|unexpected|not (permitted|allowed)|deprecated"
_BAD_VALUE = r"too (large|small|long|many)|at (most|least)|between|range|(less|greater) than|[<>]="


class Quirks(frozenset[str]):
    def plus(self, quirk: str) -> "Quirks":
        return Quirks({*self, quirk})

    def refuses(self, field: str, value: object) -> bool:
        return f"no {field}" in self or f"no {field}={value}" in self

    def accepted(self, fields: Json) -> Json:
        if not self:
            return fields
        return {name: value for name, value in fields.items() if not self.refuses(name, value)}

    @staticmethod
    def field_of(quirk: str) -> str:
        return quirk.removeprefix("no ").partition("=")[0]


def refused_field(fault: Fault, fields: Json) -> Iterator[str]:
    """The quirk of doing without the field that a fault names first, if it names any."""
    if fault.status >= 500 and not fault.says(f"{_UNSUPPORTED}|cannot use"):
        return
    text = f"{fault.param} {fault.text}"
    mentions = {
        found.start(): name
        for name in fields.keys() - {"model"}
        if (found := re.search(_spellings(name), text, re.IGNORECASE))
    }
    if mentions:
        name = mentions[min(mentions)]
        # One caller's value that is out of range must not cost the others the whole field.
        yield f"no {name}={fields[name]}" if fault.says(_BAD_VALUE) else f"no {name}"


def _spellings(name: str) -> str:
    """A gateway reports a field as the service behind it spells it: `topP`, `stop_sequences`."""
    return rf"\b{re.escape(name).replace('_', '_?')}(_?sequences)?\b"
