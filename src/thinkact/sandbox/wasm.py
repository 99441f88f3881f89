"""CPython on WebAssembly: the one-time build, and the command that starts a worker from it."""

import asyncio
import functools
import hashlib
import importlib.metadata
import importlib.util
import platform
import shutil
import sys
import tempfile
from pathlib import Path

import platformdirs

from thinkact.core.errors import SetupError
from thinkact.sandbox.worker import Child

GUEST = Path(__file__).with_name("guest")
PROGRAMS = Path(__file__).with_name("programs")


def worker_command(memory_mb: int) -> list[str]:
    return _command("runner.py", str(_image()), str(memory_mb))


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
    return platformdirs.user_cache_path("thinkact") / "sandbox" / f"{_fingerprint()}.cwasm"


@functools.cache
def _fingerprint() -> str:
    sources = [*sorted(GUEST.glob("*.*")), PROGRAMS / "builder.py"]
    parts = [
        *(source.read_text("utf-8") for source in sources),
        *map(importlib.metadata.version, ("componentize-py", "tzdata", "wasmtime")),
        sys.platform,
        platform.machine(),
    ]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
