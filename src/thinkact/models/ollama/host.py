"""OLLAMA_HOST, read as Ollama's own client reads it."""

import re

PORT = 11434

_EVERY_INTERFACE = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "[::1]"}


def host_url(host: str) -> str:
    """A bare host is on Ollama's port. With a scheme, it is on that scheme's."""
    host = host.strip().strip("\"'").strip()
    scheme, _, rest = host.partition("://") if "://" in host else ("", "", host)
    authority, slash, path = rest.partition("/")
    login, at, address = authority.rpartition("@")
    if address.count(":") > 1 and not address.startswith("["):
        address = f"[{address}]"
    name = re.sub(r":\d*$", "", address)
    port = address.removeprefix(name).rstrip(":")
    if not scheme:
        scheme, port = ("https", port) if address == "ollama.com" else ("http", port or f":{PORT}")
    return f"{scheme}://{login}{at}{_EVERY_INTERFACE.get(name, name)}{port}{slash}{path}"
