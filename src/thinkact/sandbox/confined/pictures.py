"""The images that a cell makes. The host imports this too, to check what it is sent."""

import base64
import io
import re
import sys
from collections.abc import Callable
from pathlib import Path

MAX_IMAGES = 6
MAX_BYTES = 3_000_000
SCRATCH = Path("/scratch")
SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
SIGNATURE = re.compile(
    rb"(?P<png>\x89PNG\r\n\x1a\n)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF.{4}WEBP)",
    re.DOTALL,
)


def data_url(data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise ValueError(f"it is over {MAX_BYTES // 10**6} MB")
    if not (kind := SIGNATURE.match(data)):
        raise ValueError("it is not PNG, JPEG, GIF or WebP")
    return f"data:image/{kind.lastgroup};base64,{base64.b64encode(data).decode()}"


class Album:
    def __init__(self) -> None:
        self.urls: dict[str, None] = {}  # a figure that is both saved and shown counts once
        self.left_out: dict[str, str] = {}  # one name for each reason
        self.files: set[tuple[Path, int, int]] = set()

    def take(self) -> tuple[list[dict[str, str]], str]:
        """The images since the last time, and remarks on those left out."""
        self.add_figures()
        self.add_files()
        images = [{"url": url} for url in self.urls]
        remarks = "".join(f"[{name} is not shown: {why}]\n" for why, name in self.left_out.items())
        self.urls, self.left_out = {}, {}
        return images, remarks

    def add(self, name: str, read: Callable[[], bytes]) -> None:
        try:
            if len(self.urls) == MAX_IMAGES:
                raise ValueError(f"only the first {MAX_IMAGES} images are")
            self.urls[data_url(read())] = None
        except Exception as error:  # drawing runs the cell's own code, and can fail in any way
            self.left_out.setdefault(str(error)[:300] or type(error).__name__, name)

    def add_figures(self) -> None:
        if not (pyplot := sys.modules.get("matplotlib.pyplot")):
            return

        def draw() -> bytes:
            pyplot.gcf().savefig(picture := io.BytesIO(), format="png")
            return picture.getvalue()

        for number in pyplot.get_fignums():
            if pyplot.figure(number).get_children()[1:]:  # more than a background
                self.add(f"Figure {number}", draw)
        pyplot.close("all")

    def add_files(self) -> None:
        paths = (path for path in SCRATCH.rglob("*") if path.suffix.lower() in SUFFIXES)
        files = {(p, p.stat().st_mtime_ns, p.stat().st_size) for p in paths if p.is_file()}
        for path, _, _ in sorted(files - self.files):
            self.add(path.name, path.read_bytes)
        self.files = files


album = Album()
