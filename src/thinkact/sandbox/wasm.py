"""CPython on WebAssembly: the one-time build, and the command that starts a worker from it."""

import asyncio
import functools
import hashlib
import importlib.util
import platform
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from thinkact.core.errors import SetupError
from thinkact.sandbox.base import Sandbox
from thinkact.sandbox.child import Child

MEMORY_MB = range(64, 4097)  # from what CPython needs to what WebAssembly can address
GUEST = Path(__file__).with_name("guest")
PROGRAMS = Path(__file__).with_name("programs")


@dataclass(frozen=True)
class WebAssembly(Sandbox):
    memory_mb: int = 512

    def __post_init__(self) -> None:
        self._whole("memory_mb", self.memory_mb, MEMORY_MB)

    @property
    def description(self) -> str:
        return "Standard library only; no files or network."

    @property
    def command(self) -> list[str]:
        return _command("runner.py", str(_image()), str(self.memory_mb))

    async def prepare(self) -> None:
        await build()


async def build() -> None:
    """Makes sure that the compiled sandbox is in the cache. One process builds, the rest wait."""
    image = _image()
    if image.exists():
        return
    import filelock

    try:
        image.parent.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(image.with_name("build.lock"), blocking=False)
        while not image.exists():
            try:
                with lock:
                    if not image.exists():
                        await _compile(image)
            except filelock.Timeout:
                await asyncio.sleep(0.1)
    except OSError as error:
        raise SetupError(
            f"The Python sandbox cannot be built in {image.parent}: {error}. "
            "That folder must be writable and have 200 MB free."
        ) from error


async def _compile(image: Path) -> None:
    print("Building the Python sandbox (once, under a minute)...", file=sys.stderr, flush=True)
    for abandoned in image.parent.glob("building-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix="building-", dir=image.parent) as scratch:
        source, output = Path(scratch, "guest"), Path(scratch, "image")
        await asyncio.to_thread(_gather, source)
        # Without an empty VIRTUAL_ENV, componentize-py would add this machine's packages.
        env = dict.fromkeys(("VIRTUAL_ENV", "TMPDIR", "TMP"), scratch)
        builder = await Child.spawn(_command("builder.py", str(output)), source, **env)
        try:
            status = await builder.process.wait()
        finally:
            complaint = await builder.kill()
        if status:
            raise SetupError(f"The Python sandbox could not be built: {complaint or status}")
        await asyncio.to_thread(output.replace, image)


def _gather(source: Path) -> None:
    compiled = shutil.ignore_patterns("__pycache__")
    shutil.copytree(GUEST, source, ignore=compiled)
    shutil.copytree(_folder_of("tzdata"), source / "tzdata", ignore=compiled)
    source.with_name("site-packages").mkdir()


def _command(program: str, *args: str) -> list[str]:
    paths = [str(_folder_of(package).parent) for package in ("wasmtime", "componentize_py")]
    return [sys.executable, "-I", "-S", str(PROGRAMS / program), *args, *paths]


@functools.cache
def _folder_of(package: str) -> Path:
    spec = importlib.util.find_spec(package)
    if not (spec and spec.origin):
        raise SetupError(f"The Python sandbox needs {package}. Install thinkact again.")
    return Path(spec.origin).parent


def _image() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("thinkact") / "sandbox" / f"{_fingerprint()}.cwasm"


@functools.cache
def _fingerprint() -> str:
    import importlib.metadata  # slow to import

    sources = [*sorted(GUEST.glob("*.*")), PROGRAMS / "builder.py"]
    parts = [
        *(source.read_text("utf-8") for source in sources),
        *map(importlib.metadata.version, ("componentize-py", "tzdata", "wasmtime")),
        sys.platform,
        platform.machine(),
    ]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
