"""The files that exist under bubblewrap. It starts from nothing, and gets only what is named here.

Python and the packages appear at fixed places, so the folders that hold them here never do.
"""

import sys
import sysconfig
from collections.abc import Iterable, Mapping
from pathlib import Path

from thinkact.core.errors import SetupError

PYTHON = "/python/bin/python"
MAIN = "/thinkact/main.py"
STDLIB = "/python/lib/python{}.{}".format(*sys.version_info)
TEMPORARY_MB = 64
HERE = Path(__file__).parent


def variables() -> dict[str, str]:
    return {
        "LD_LIBRARY_PATH": f"/python/lib:{_system_libraries()}",
        "PYTHONHOME": "/python",
        "PYTHONPATH": "/packages",
        "PYTHONPLATLIBDIR": "lib",
    }


def arguments(packages: Iterable[str], folders: Mapping[str, Path], scratch_mb: int) -> list[str]:
    shown = _python() | _programs() | _packages(["tzdata", *packages]) | dict(folders)
    words = [word for place, path in shown.items() for word in ("--ro-bind", str(path), place)]
    if (shown[STDLIB] / "site-packages").is_dir():
        words += "--tmpfs", f"{STDLIB}/site-packages", "--remount-ro", f"{STDLIB}/site-packages"
    for place, size in (("/scratch", scratch_mb), ("/tmp", TEMPORARY_MB)):
        words += "--size", str(size << 20), "--tmpfs", place
    # No real device: where we are root, the code would own it, and could change its mode.
    words += "--symlink", "/tmp/null", "/dev/null"
    return [*words, "--remount-ro", "/", "--chdir", "/scratch"]


def _python() -> dict[str, Path]:
    system, own = _system_libraries(), Path(sys.base_prefix, "lib").resolve()
    shown = {PYTHON: Path(sys.executable).resolve(), STDLIB: Path(sysconfig.get_path("stdlib"))}
    shown |= {str(loader): loader for loader in Path("/").glob("lib*/ld-*.so*") if loader.exists()}
    if own != system:
        shown |= {f"/python/lib/{file.name}": file for file in own.glob("*.so*") if file.is_file()}
    return shown | {str(system): system}


def _system_libraries() -> Path:
    """The folder of the C library, which differs between distributions."""
    lines = Path("/proc/self/maps").read_text(errors="replace").splitlines()
    mapped = (Path(line.split()[-1]) for line in lines)
    names = ("libc.so", "libc-2", "ld-musl")
    return next((file.parent for file in mapped if file.name.startswith(names)), Path("/usr/lib"))


def _programs() -> dict[str, Path]:
    files = [*HERE.glob("confined/*.py"), HERE / "guest/notebook.py", HERE / "programs/runner.py"]
    return {f"/thinkact/{file.name}": file for file in files}


def _packages(names: list[str]) -> dict[str, Path]:
    """The top-level files and folders of these distributions, and of all that they require."""
    from importlib import metadata  # slow to import

    from packaging.requirements import InvalidRequirement, Requirement

    shown: dict[str, Path] = {}
    pending, seen = set(names), set()
    while pending:
        seen.add(name := pending.pop())
        try:
            wanted = Requirement(name)
            package = metadata.distribution(wanted.name)
        except (InvalidRequirement, metadata.PackageNotFoundError):
            raise SetupError(
                f"The sandbox needs the package {name!r}, which is not installed. "
                "Install it beside thinkact, and name it as pip does."
            ) from None
        if not package.files or '"editable": true' in (package.read_text("direct_url.json") or ""):
            raise SetupError(
                f"The files of {name} cannot be listed. Install it by pip, without -e."
            )
        for top in {file.parts[0] for file in package.files} - {"..", "/", "__pycache__"}:
            if (path := Path(str(package.locate_file(top)))).exists():
                shown[f"/packages/{top}"] = path
        for need in map(Requirement, package.requires or ()):
            extras = wanted.extras or {""}
            if not need.marker or any(need.marker.evaluate({"extra": one}) for one in extras):
                need.marker = None
                pending |= {str(need)} - seen
    return shown
