"""The `clock` tool."""

import difflib
import functools
import re
import unicodedata
import zoneinfo
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from importlib import resources

from thinkact.core.errors import ToolError
from thinkact.core.tool import Tool

DESCRIPTION = "Get the date and time now. The zone is optional, such as Europe/Paris or UTC+2."
_OFFSET = re.compile(r"(?:utc|gmt)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?")
# People say these all year round, and mean the region's time.
_ABBREVIATIONS = {
    "America/New_York": "et est edt eastern",
    "America/Chicago": "ct cst cdt central",
    "America/Denver": "mt mst mdt mountain",
    "America/Los_Angeles": "pt pst pdt pacific",
    "Europe/London": "bst uk",
    "Europe/Paris": "cet cest",
    "Europe/Moscow": "msk",
    "Asia/Kolkata": "ist delhi newdelhi mumbai",
    "Asia/Shanghai": "beijing",
    "Asia/Tokyo": "jst",
}


def clock() -> Tool:
    """The tool `clock(zone)`, which gives this machine's time if no zone is named."""
    return Tool(_now, "clock", description=DESCRIPTION, read_only=True)


def _now(zone: str = "local") -> str:
    place = _find(zone)
    now = datetime.now(UTC).astimezone(place)
    offset = timezone(now.utcoffset() or timedelta())
    name = f"in {place}" if place else "local time"
    return f"{now:%A, %Y-%m-%d %H:%M:%S} {name} ({offset})"


def _find(zone: str) -> tzinfo | None:
    name = _key(zone[:100])
    if name in ("", "local", "localtime", "here"):
        return None
    if match := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(-offset if match[1] == "-" else offset)
    known = _zones()
    for spelling in (
        name,
        name.partition(",")[0],
        name.rpartition("/")[2],
        name.removesuffix("time"),
    ):
        if spelling in known:
            return zoneinfo.ZoneInfo(known[spelling])
    close = [known[key] for key in difflib.get_close_matches(name, known)]
    examples = " or ".join(dict.fromkeys(close)) or "America/New_York or UTC+2"
    raise ToolError(f"The zone {zone!r:.80} is unknown. Name its time zone, such as {examples}.")


@functools.cache
def _zones() -> dict[str, str]:
    """By full name, by city, by abbreviation, and by country where it has just one zone."""
    names = sorted(zoneinfo.available_timezones())
    by_country: dict[str, list[str]] = {}
    for code, _, name, *_ in _table("zone.tab"):
        by_country.setdefault(code, []).append(name)
    countries = {country: by_country.get(code, []) for code, country in _table("iso3166.tab")}
    return (
        {_key(country): zones[0] for country, zones in countries.items() if len(zones) == 1}
        | {_key(name.rpartition("/")[2]): name for name in names}
        | {_key(name): name for name in names}
        | {short: name for name, shorts in _ABBREVIATIONS.items() for short in shorts.split()}
    )


def _table(name: str) -> list[list[str]]:
    lines = (resources.files("tzdata.zoneinfo") / name).read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


def _key(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.casefold().replace("−", "-"))
    return re.sub(r"[\s_\u0300-\u036f]", "", letters)
