"""A tool call's arguments, read as they were sent. Broken ones are reported, never repaired."""

import base64
import hashlib
import json
import math
from typing import Any

from thinkact.core.codec import well_formed
from thinkact.core.messages import Call

MAX_DEPTH = 64

_CUT_OFF = "were cut off before their end"
_TOO_DEEP = f"are nested more than {MAX_DEPTH} levels deep"


def read_call(name: str, arguments: Any, id: str = "", *, cut_off: bool = False) -> Call:
    """`arguments` is JSON text or its value. `cut_off`: the output limit came within this call."""
    name = well_formed(name.partition("<|")[0].strip())  # gpt-oss leaks control tokens into it
    try:
        return Call(name, _read_arguments(arguments, cut_off), id)
    except ValueError as fault:
        remedy = "Call it again with one complete JSON object, a shorter one if it was long."
        return Call(name, {}, id, f"The call was not run: its arguments {fault}. {remedy}")


def short_id(text: str) -> str:
    """Nine letters and digits, the one shape of call id that every provider takes."""
    digest = hashlib.sha256(text.encode(errors="replace")).digest()
    return base64.b32encode(digest[:10])[:9].decode()


def _read_arguments(value: Any, cut_off: bool) -> dict[str, Any]:
    if value is None or (isinstance(value, str) and not value.strip()):
        if cut_off:
            raise ValueError(_CUT_OFF)
        return {}
    if isinstance(value, str):
        value = _parse(value, cut_off)
    if isinstance(value, str) and value.lstrip().startswith("{"):  # encoded twice
        value = _parse(value, cut_off)
    if not isinstance(value, dict | None):
        raise ValueError(f"must be a JSON object of named values, but were {value!r:.80}")
    arguments: dict[str, Any] = plain(value or {})
    return arguments


def _parse(text: str, cut_off: bool) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        if cut_off or error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
            raise ValueError(f"{_CUT_OFF}, so they are not valid JSON") from None
        near = text[max(error.pos - 30, 0) : error.pos + 30]
        raise ValueError(f"are not valid JSON ({error}, near {near!r})") from None
    except ValueError:
        raise ValueError("hold a number with too many digits") from None


def plain(value: Any, depth: int = MAX_DEPTH) -> Any:
    """A decoded value that any store can write and read back the same. Else `ValueError`."""
    if not depth:
        raise ValueError(_TOO_DEEP)
    if isinstance(value, str):
        return well_formed(value)
    if isinstance(value, dict):
        return {well_formed(key): plain(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item, depth - 1) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"hold {value}, which is not a JSON number")
    return value
