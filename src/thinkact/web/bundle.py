"""Runs and the page's read-only half, in one file that needs no server and loads nothing."""

import base64
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from thinkact.core.codec import Json
from thinkact.core.events import Row
from thinkact.web.rows import as_json

STATIC = Path(__file__).parent / "static"
# Each comes after those that it imports, so that without the imports they make one script.
_MODULES = "dom", "format", "run", "lines", "tree", "inspector", "view", "standalone"

_PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>thinkact</title>
<style>{style}</style>
<main id="main"><noscript>This trace needs JavaScript.</noscript></main>
<script id="runs" type="application/json">{runs}</script>
<script type="module">{script}</script>
</html>
"""


def standalone(rows: Sequence[Row], *more: Sequence[Row]) -> str:
    """A page of these runs. Where there are several, `#run=ID` (URL-encoded) opens one."""
    style = "".join(_read(f"{name}.css") for name in ("base", "run"))
    script = "".join(_read(f"{name}.js") for name in _MODULES)
    script = re.sub(r"(?m)^import [^;]*;\n", "", script)
    runs = msgspec.json.encode([[_shared(row) for row in run] for run in (rows, *more)]).decode()
    policy = (
        "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; "
        f"style-src {_hash(style)}; script-src {_hash(script)}"
    )
    # With no `<` in it, nothing in the data can end its element.
    return _PAGE.format(
        policy=policy, style=style, script=script, runs=runs.replace("<", r"\u003c")
    )


def _shared(row: Row) -> Json:
    """Labels are the caller's own, such as paths on this machine."""
    return {key: value for key, value in as_json(row).items() if key != "labels"}


def _read(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
