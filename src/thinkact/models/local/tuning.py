"""The settings that llama.cpp is started with."""

import hashlib
import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

import loky  # type: ignore[import-untyped]
import xllamacpp  # type: ignore[import-untyped]
from platformdirs import user_cache_path

from thinkact.models.local.engine import Settings
from thinkact.models.local.header import Header

PROMPT_CACHE_MIB = 2048  # for the conversations that are waiting their turn
TOKENS_AT_ONCE = 128  # without flash attention, each takes memory for the whole window
WARNINGS_AND_ERRORS = 2


def parameters(weights: Path, header: Header, settings: Settings, key: str) -> Any:
    params = xllamacpp.CommonParams()
    params.model.path = str(weights)
    params.n_ctx = min(settings.window, header.window)
    params.n_parallel = 1  # one conversation has the whole window and every core; others queue
    params.cache_ram_mib = PROMPT_CACHE_MIB
    # Else it takes two agents' prompts for one, by their examples, and reads the tools anew.
    params.slot_prompt_similarity = 0.95
    params.slot_save_path = _prefix_folder(weights)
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
    return params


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
