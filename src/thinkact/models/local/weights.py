"""From a model's name to a GGUF file on this machine, fetched or converted at most once."""

import hashlib
import re
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from platformdirs import user_cache_path

from thinkact.core.errors import SetupError

DEFAULT = "SmolLM3-3B"
DEFAULT_GGUF = "ggml-org/SmolLM3-3B-GGUF", "SmolLM3-Q4_K_M.gguf"
DEFAULT_CHECKPOINT = "HuggingFaceTB/SmolLM3-3B"
ON_THE_HUB = re.compile(
    r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?:/(?P<file>(?:\w[\w.-]*/)*[\w.+-]+\.gguf))?"
)

Recipe = Callable[[Path], Path]
"""Makes a GGUF file in the scratch folder that it is given."""


def obtain(name: str) -> Path:
    path = Path(name)
    if name == DEFAULT:
        return _once(name, _fetch_default)
    if path.is_file():
        return path
    if path.is_dir():
        if not any(path.glob("*.safetensors")):
            raise SetupError(f"{path} has no safetensors files. To use a GGUF file, name the file.")
        contents = [(file, file.stat().st_mtime_ns) for file in sorted(path.glob("*.*"))]
        return _once(name, partial(_convert, path), version=str(contents))
    misspelt_file = path.suffix == ".gguf" and (len(path.parts) < 3 or path.parent.is_dir())
    if misspelt_file or not (address := ON_THE_HUB.fullmatch(name)):
        raise SetupError(
            f"There is no file or folder {name}. A local model is a GGUF file, a folder of "
            "safetensors, or a hub repository: org/name or org/name/file.gguf."
        )
    return _once(name, partial(_fetch, address["repo"], address["file"]))


def _once(name: str, recipe: Recipe, version: str = "") -> Path:
    """The cached file. It appears whole or not at all, however many processes want it."""
    digest = hashlib.sha256(ascii((name, version)).encode()).hexdigest()[:12]
    target = user_cache_path("thinkact") / "models" / f"{Path(name).stem[:80]}-{digest}.gguf"
    if target.exists():
        return target

    from filelock import FileLock, Timeout

    scratch, lock = target.with_suffix(".partial"), FileLock(target.with_suffix(".lock"))
    try:
        lock.acquire(timeout=1)
    except Timeout:
        print(f"Waiting for another process that is setting up {name}", file=sys.stderr)
        lock.acquire()
    try:
        if not target.exists():
            scratch.mkdir(exist_ok=True)  # an interrupted try's whole files are used again
            recipe(scratch).replace(target)
            shutil.rmtree(scratch)
    finally:
        lock.release()
    return target


def _fetch_default(scratch: Path) -> Path:
    from thinkact.models.local import hub

    try:
        return _fetch(*DEFAULT_GGUF, scratch)
    except hub.Refused:  # some mirrors of the hub serve only safetensors
        return _fetch(DEFAULT_CHECKPOINT, None, scratch)


def _fetch(repo: str, file: str | None, scratch: Path) -> Path:
    from thinkact.models.local import hub

    with hub.explained(repo):
        files = [file] if file else hub.list_files(repo)
        if chosen := file or hub.best_gguf(files):
            hub.download(repo, [chosen], scratch)
            return scratch / chosen
        hub.download_checkpoint(repo, files, scratch)
    try:
        return _convert(scratch, scratch, repo)
    except Exception:
        shutil.rmtree(scratch)  # gigabytes, of no use to a second try
        raise


def _convert(folder: Path, scratch: Path, name: str | None = None) -> Path:
    from thinkact.models.local import convert

    convert.check_supported(folder, name or str(folder))
    print(f"Converting {name or folder} to GGUF, once", file=sys.stderr)
    convert.convert(folder, target := scratch / "converted.gguf")
    return target
