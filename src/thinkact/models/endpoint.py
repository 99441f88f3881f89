"""A server's address, and the secrets that must stay out of messages about it."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from thinkact.core.errors import UsageError

_LONG_SECRET = 8  # shorter ones, such as "x" or "none", also occur inside ordinary words


class Endpoint(NamedTuple):
    url: str
    public: str
    """The base URL without its credentials and query."""
    host: str
    has_login: bool
    secrets: tuple[str, ...]


@lru_cache(maxsize=256)
def endpoint(base_url: str, path: str) -> Endpoint:
    try:
        parts = urlsplit(base_url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:  # not quoted: where it cannot be parsed, its password cannot be found
        raise UsageError("The model's base URL must look like https://host/v1 or http://host:8000.")
    login, _, address = parts.netloc.rpartition("@")
    root = parts.path.rstrip("/").removesuffix(path)
    password = parts.password or login
    return Endpoint(
        url=parts._replace(path=root + path).geturl(),
        public=f"{parts.scheme}://{address}{root}",
        host=parts.hostname or "",
        has_login=bool(login),
        secrets=(password, unquote(password), parts.query, *dict(parse_qsl(parts.query)).values()),
    )


def masked(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        if len(secret) >= _LONG_SECRET:
            text = text.replace(secret, "***")
        else:
            text = re.sub(rf"(?<![\w-]){re.escape(secret)}(?![\w-])", "***", text)
    return re.sub(r"(?<=://)[^/@\s]{1,500}@", "***@", text)  # a proxy's login too
