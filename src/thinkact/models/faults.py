"""What a server's error means, however that server words it."""

import math
import re
import time
from collections.abc import Iterator, Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from thinkact.core.errors import ModelError, Overflow, ToolsRefused, Transient

_SEARCHED = 4000  # characters of an error: some servers echo the whole request after the reason


def _any_of(*patterns: str) -> str:
    """Not compiled here, since most runs meet no fault."""
    return "|".join(patterns)


_NO_CREDIT = _any_of(
    r"insufficient.(quota|balance|credits)",
    r"credit.balance",
    r"(spend|usage)_limit_(exceeded|reached)",
    r"billing_hard_limit",
)
_THROTTLED = _any_of(r"rate.?limit", r"throttl", r"too many requests", r"please wait")
_OVERFLOW = _any_of(
    r"context.(length|window|size|limit).{0,30}(exceed|of only|overflow)",
    r"(exceed|longer than|greater than|larger than|too (long|large)).{0,60}context",
    r"maximum (context|prompt|model|allowed input) length",
    r"(prompt|input|request)( is)?.too.(long|large)",
    r"input token count.{0,30}exceeds",
    r"range of input length",
    r"string_above_max_length",
    r"reduce the length of the (messages|prompt)",
)
_WINDOW = _any_of(
    r"\bn_ctx\W{1,3}(\d[\d,]*)",
    r"(?:context|max\w* (?:allowed )?(?:input|prompt|model)) (?:length|size|window)"
    r"(?: is| of)?(?: only)? \(?(\d[\d,]*)",
    r"> ?(\d[\d,]*)",
    r"tokens allowed \(?(\d[\d,]*)",
    r"should be \[\d+, ?(\d+)",
)
_NO_TOOLS = _any_of(
    r"(not|n't) support(ed)?:? (for )?\W?(tool|function)(s\b|.?(call|use))",
    r"\b(tools?|function.call(s|ing))\W?( use| call\w*| with \w+)? (is |are )?(not |un)"
    r"(\w+ )?(supported|enabled|allowed)",
    r"(unsupported|unknown|unrecognized) (\w+ ){0,2}\w+\W{1,3}tools\b(?![.\[])",
    r"--enable-auto-tool-choice|--tool-call-parser|--jinja",
    r"no endpoints found that support tool",
)
_SLIP = _any_of(
    r"tool_use_failed|json_validate_failed|output_parse_failed",
    r"malformed_function_call",
    r"(error parsing|failed to parse) tool call",
)
_IMPLIED_STATUS = {
    401: _any_of(r"authentication|invalid.api.key"),
    403: _any_of(r"permission_"),
    404: _any_of(r"not_found"),
    400: _any_of(
        r"invalid_(request|argument|prompt|image|base64)|bad.?request",
        r"image_(file|too|parse|media)|(bio|content|misalignment)_policy|data_residency",
    ),
}


class Fault(Exception):
    """An error as the server sent it: with an HTTP status, or inside a reply that began well."""

    def __init__(
        self, body: Any, status: int | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        fields = list(_leaves(body))
        said = (value for key, value in fields if key in ("", "error", "message", "detail", "raw"))
        self.text = "; ".join(f"{key}: {value}" for key, value in fields)[:_SEARCHED]
        """All that it holds, codes too, for matching."""
        self.message = " ".join(said) or "; ".join(value for _, value in fields)
        """The part that is meant for people."""
        self.param = dict(fields).get("param", "")
        self.status = status or self._implied_status(fields)
        self.headers = headers or {}

    def says(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, self.text, re.IGNORECASE)

    @property
    def is_slip(self) -> bool:
        """Whether the model wrote something that its own server could not read."""
        return bool(self.says(_SLIP))

    @property
    def may_be_quirk(self) -> bool:
        """Whether the same conversation might be accepted in another form."""
        other_cause = any(map(self.says, (_NO_CREDIT, _THROTTLED, _OVERFLOW)))
        return self.status in (400, 422, 500) and not other_cause  # templates fail with a 500

    def classify(self, report: str, *, key_variable: str, sent_tools: bool) -> ModelError:
        """The error that tells the runtime what to do. `report` says what happened."""
        status = self.status
        if status == 402 or self.says(_NO_CREDIT):
            return ModelError(f"{report} Add credit or raise the account's spending limit.")
        if status == 401:
            return ModelError(f"{report} Set {key_variable} to a valid key, or pass api_key=.")
        throttled = status == 429 or bool(self.says(_THROTTLED))
        if status == 413 or (self.says(_OVERFLOW) and not throttled):
            return Overflow(report, self._window())
        if sent_tools and self.says(_NO_TOOLS):
            return ToolsRefused(f"{report} Use protocol='text' with this model.")
        passing = throttled or status in (408, 409) or status >= 500
        if {"true": True, "false": False}.get(self.headers.get("x-should-retry", ""), passing):
            return Transient(report, self._retry_after())
        if status == 403:
            return ModelError(f"{report} Check that the key in {key_variable} may use this model.")
        if status in (404, 405):
            return ModelError(f"{report} Check the model's name and the base URL.")
        if 300 <= status < 400:
            return ModelError(f"{report} Redirects are not followed: give the final base URL.")
        return ModelError(report)

    def _implied_status(self, fields: list[tuple[str, str]]) -> int:
        for key, value in fields:
            if key in ("code", "status", "status_code") and re.fullmatch(r"[45]\d\d", value):
                return int(value)
        return next((code for code, words in _IMPLIED_STATUS.items() if self.says(words)), 500)

    def _window(self) -> int | None:
        if self.says("string_above_max_length") or not (found := self.says(_WINDOW)):
            return None
        return int(next(filter(None, found.groups())).replace(",", "")) or None

    def _retry_after(self) -> float | None:
        for header, unit in ("retry-after-ms", 0.001), ("retry-after", 1):
            value = self.headers.get(header, "")
            try:
                date = parsedate_tz(value)
                seconds = mktime_tz(date) - time.time() if date else float(value) * unit
            except (ValueError, OverflowError):
                continue
            if math.isfinite(seconds):
                return max(seconds, 0)
        return None


def _leaves(value: Any, key: str = "", depth: int = 8) -> Iterator[tuple[str, str]]:
    """Each plain value in a body, under the nearest key. Echoes of the chat are left out."""
    if not depth or value is None or key in ("input", "failed_generation"):
        return
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(item, name, depth - 1)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, key, depth - 1)
    else:
        yield key, str(value)
