"""This machine's CPython under bubblewrap, for compiled packages such as numpy and pandas."""

import asyncio
import functools
import shutil
import sys
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from thinkact.core.errors import SetupError, UsageError
from thinkact.sandbox import mounts
from thinkact.sandbox.base import Sandbox
from thinkact.sandbox.worker import Worker

Folder = str | PathLike[str]

MEMORY_MB = range(64, 1 << 20)
SCRATCH_MB = range(1, 1 << 20)
ISOLATION = ("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent")
VARIABLES = {
    "HOME": "/tmp",
    "LC_ALL": "C.UTF-8",
    "MPLBACKEND": "module://figures",
    "PYTHONHASHSEED": "0",  # so that a set keeps its order in a replay
    # Each further thread or arena would reserve a share of the memory limit.
    "MALLOC_ARENA_MAX": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
NEEDS = (
    "It needs Linux with user namespaces allowed, bubblewrap 0.8 or later and libseccomp "
    "(apt install bubblewrap libseccomp2). WebAssembly() runs anywhere, without packages."
)


class Bubblewrap(Sandbox):
    """Code can import the installed `packages`, and read each of `folders` at /data/<its name>."""

    def __init__(
        self,
        packages: Iterable[str] = (),
        folders: Iterable[Folder] = (),
        *,
        memory_mb: int = 1024,
        scratch_mb: int = 256,
    ) -> None:
        if isinstance(packages, str) or isinstance(folders, str | PathLike):
            raise UsageError("packages and folders are lists, such as packages=['numpy'].")
        self.packages = tuple(packages)
        self.folders = _placed(folders)
        self.memory_mb = self._whole("memory_mb", memory_mb, MEMORY_MB)
        self.scratch_mb = self._whole("scratch_mb", scratch_mb, SCRATCH_MB)
        self._proven = False

    @property
    def description(self) -> str:
        usable = ", ".join(("Standard library", *self.packages))
        folders = f" Read-only folders: {', '.join(self.folders)}." if self.folders else ""
        return f"{usable}; no network. Write files in the current folder.{folders}"

    @functools.cached_property
    def command(self) -> list[str]:
        program = shutil.which("bwrap") if sys.platform == "linux" else None
        if not program:
            raise SetupError(f"The bubblewrap sandbox is not available here. {NEEDS}")
        command = [program, *ISOLATION, "--hostname", "sandbox"]
        for name, value in (VARIABLES | mounts.variables()).items():
            command += "--setenv", name, value
        command += mounts.arguments(self.packages, self.folders, self.scratch_mb)
        return [*command, mounts.PYTHON, "-S", "-B", "-u", mounts.MAIN, str(self.memory_mb)]

    async def prepare(self) -> None:
        """Only starting a worker shows whether this machine allows one."""
        if self._proven:
            return
        worker = await Worker.spawn(await asyncio.to_thread(lambda: self.command))
        try:
            await worker.ready()
        except SetupError as error:
            raise SetupError(f"{error}\n{NEEDS}") from None
        finally:
            await worker.kill()
        self._proven = True


def _placed(folders: Iterable[Folder]) -> dict[str, Path]:
    places: dict[str, Path] = {}
    for folder in folders:
        path = Path(folder).expanduser()
        real = path.resolve()
        if not (folder and real.name and real.is_dir()):
            raise UsageError(f"{str(folder)!r} is not a folder that the sandbox can be given.")
        place = f"/data/{real.name if path.name in ('', '..') else path.name}"
        if places.setdefault(place, real) != real:
            raise UsageError(
                f"{places[place]} and {real} would both appear at {place}. "
                "Give one of them through a link with another name."
            )
    return places
