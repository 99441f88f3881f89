"""Downloads from the Hugging Face hub, into a folder of ours: the user's hub cache is only read."""

import contextlib
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, model_info
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils.tqdm import disable_progress_bars
from tqdm import tqdm

from thinkact.core.errors import SetupError
from thinkact.models.local.convert import check_supported

# Q4_K_M is the usual balance of size and quality; the others are in order of nearness to it.
QUANTIZATIONS = "q4_k_m", "q4_k", "q4_0", "q4", "q5_k_m", "q5", "q6", "q8", "q3", "f16"
NOT_A_WHOLE_MODEL = re.compile(r"mmproj|imatrix|-\d{5}-of-\d{5}\.gguf", re.IGNORECASE)
CHECKPOINT = re.compile(r"model[^/]*\.safetensors|tokenizer(_config)?\.json|chat_template\.jinja")
ROOM_TO_CONVERT = 1.6  # the checkpoint, and beside it a GGUF file of at most half its size
WORTH_A_BAR = 50_000_000  # bytes


class Refused(SetupError):
    """The hub answered, but not with the file."""


@contextlib.contextmanager
def explained(repo: str) -> Iterator[None]:
    try:
        yield
    except SetupError:
        raise
    except HfHubHTTPError as error:
        raise Refused(
            f"The model hub refused {repo} (HTTP {error.response.status_code}). Check the name; "
            "a private or gated repository also needs HF_TOKEN."
        ) from error
    except Exception as error:  # the hub's client lets through those of its own HTTP libraries
        raise SetupError(
            f"Could not download {repo}: {error}\nThe first start needs the network and free disk "
            "space. Offline, name a GGUF file that you have: local:PATH.gguf."
        ) from error


def list_files(repo: str) -> list[str]:
    return [file.rfilename for file in model_info(repo, timeout=30).siblings or ()]


def best_gguf(files: list[str]) -> str | None:
    def distance(file: str) -> tuple[list[bool], int]:
        return [quantization not in file.lower() for quantization in QUANTIZATIONS], len(file)

    whole = [f for f in files if f.endswith(".gguf") and not NOT_A_WHOLE_MODEL.search(f)]
    return min(whole, key=distance, default=None)


def download_checkpoint(repo: str, files: list[str], folder: Path) -> None:
    wanted = [file for file in files if CHECKPOINT.fullmatch(file)]
    if not any(file.endswith(".safetensors") for file in wanted):
        raise SetupError(
            f"{repo} has neither a model in one GGUF file nor safetensors. For a GGUF in several "
            "parts, download them and give the path of the first."
        )
    with disable_progress_bars():
        hf_hub_download(repo, "config.json", local_dir=folder)
    check_supported(folder, repo)  # before gigabytes are spent on it
    download(repo, wanted, folder, room=ROOM_TO_CONVERT)


def download(repo: str, files: list[str], folder: Path, room: float = 1) -> None:
    for leftover in folder.rglob("*.incomplete"):  # of a killed process; the hub resumes none
        leftover.unlink()
    sizes = {file: get_hf_file_metadata(hf_hub_url(repo, file)).size or 0 for file in files}
    total = sum(sizes.values())
    needed = total * room - sum(size for file, size in sizes.items() if (folder / file).exists())
    if needed > (free := shutil.disk_usage(folder).free):
        raise SetupError(
            f"{repo} needs {_amount(needed)} of disk space in {folder.parent}, which has "
            f"{_amount(free)}. Free some, or name a GGUF file elsewhere: local:PATH.gguf."
        )
    print(f"Downloading {repo} ({_amount(total)}), once, to {folder.parent}", file=sys.stderr)
    for file, size in sizes.items():
        with contextlib.nullcontext() if size > WORTH_A_BAR else disable_progress_bars():
            hf_hub_download(repo, file, local_dir=folder)


def _amount(size: float) -> str:
    return tqdm.format_sizeof(size, "B")
