"""The engine's own process: gets the weights, then serves them until its input closes."""

import hashlib
import os
import sys
import threading
import time
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

import msgspec
from platformdirs import user_cache_path

from thinkact.core.codec import dumps
from thinkact.core.errors import SetupError
from thinkact.models.local.engine import REPORT, Report, Settings
from thinkact.models.local.header import Header, read_header
from thinkact.models.local.weights import obtain

STDIN, STDOUT, STDERR = 0, 1, 2
PROMPT_CACHE_MIB = 2048  # for the conversations that are waiting their turn
TOKENS_AT_ONCE = 128  # without flash attention, each takes memory for the whole window
WARNINGS_AND_ERRORS = 2


def main() -> None:
    settings, key = msgspec.json.decode(sys.stdin.buffer.readline(), type=tuple[Settings, str])
    lifeline = os.dup(STDIN)
    os.dup2(os.open(os.devnull, os.O_RDONLY), STDIN)  # on Windows, a read of it can block imports
    threading.Thread(target=_leave_when_closed, args=[lifeline], daemon=True).start()
    try:
        weights = obtain(settings.name)
        header = read_header(weights)
    except SetupError as error:
        _fail(str(error))
    except Exception as error:  # a full disk, a malformed checkpoint: no traceback for either
        _fail(f"Could not set up {settings.name}: {type(error).__name__}: {error}")
    _report(Report(header=header))
    os.dup2(STDOUT, STDERR)  # progress was for the user to see; llama.cpp's log is not
    _serve(weights, header, settings, key)


def _serve(weights: Path, header: Header, settings: Settings, key: str) -> None:
    import loky  # type: ignore[import-untyped]
    import xllamacpp  # type: ignore[import-untyped]

    params = xllamacpp.CommonParams()
    params.model.path = str(weights)
    params.n_ctx = min(settings.window, header.window)
    params.n_parallel = 1  # one conversation has the whole window and every core; others queue
    params.cache_ram_mib = PROMPT_CACHE_MIB
    # Else it takes two agents' prompts for one, by their examples, and reads the tools anew.
    params.slot_prompt_similarity = 0.95
    params.slot_save_path = prefix_folder = _prefix_folder(weights)
    params.warmup = False
    params.verbosity = WARNINGS_AND_ERRORS
    threads = settings.threads or loky.cpu_count(only_physical_cores=True)
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    if settings.gpu_layers is not None:  # else as many as fit, where the build has a GPU
        params.n_gpu_layers = settings.gpu_layers
    if settings.gpu_layers == 0 or all(one["name"] == "CPU" for one in xllamacpp.get_device_info()):
        # On a CPU, flash attention is slow to read the few dozen tokens that a step adds.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        params.n_ubatch = TOKENS_AT_ONCE

    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [key]
    params.ui = False

    params.enable_reasoning = 0
    params.default_template_kwargs = {"enable_thinking": "false"}
    if header.architecture == "smollm3":
        params.chat_template = Path(__file__).with_name("smollm3.jinja").read_text("utf-8")

    try:
        server = xllamacpp.Server(params)
    except RuntimeError:  # it gives no reason: that is in the log, which another thread writes
        time.sleep(0.2)
        os._exit(1)
    _report(Report(address=server.listening_address, prefix_folder=prefix_folder))
    threading.Event().wait()


def _prefix_folder(weights: Path) -> str:
    """One for each file and engine, whose readings are of no use to another. Or none."""
    status = weights.stat()
    identity = repr((weights, status.st_size, status.st_mtime, version("xllamacpp")))
    name = hashlib.sha256(identity.encode()).hexdigest()[:16]
    folder = user_cache_path("thinkact") / "prefixes" / name
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return ""
    return f"{folder}{os.sep}"


def _report(report: Report) -> None:
    sys.stdout.buffer.write(b"\n" + REPORT + dumps(report) + b"\n")
    sys.stdout.buffer.flush()


def _fail(message: str) -> NoReturn:
    _report(Report(error=message))
    os._exit(1)


def _leave_when_closed(lifeline: int) -> NoReturn:
    os.read(lifeline, 1)
    os._exit(0)  # at once, from within a download or a reply


if __name__ == "__main__":
    main()
