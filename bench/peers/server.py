"""llama.cpp on loopback, for the peers. Prints its address, then serves until its input closes."""

import json
import os
import sys
from pathlib import Path

import loky
import xllamacpp

from thinkact.models.local.header import read_header
from thinkact.models.local.weights import obtain
from thinkact.models.local.worker import TOKENS_AT_ONCE

WINDOW = 16384  # ten steps of smolagents do not fit in half of it


def main(name):
    weights = obtain(name)
    header = read_header(weights)
    params = xllamacpp.CommonParams()
    params.model.path = str(weights)
    params.n_ctx, params.n_parallel = min(WINDOW, header.window), 1
    threads = loky.cpu_count(only_physical_cores=True)
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    params.n_ubatch = TOKENS_AT_ONCE  # both as thinkact's own engine has them on a CPU
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [json.loads(input())]
    params.ui, params.verbosity = False, 1
    params.enable_reasoning = 0
    params.default_template_kwargs = {"enable_thinking": "false"}
    if header.architecture == "smollm3":  # native tool calls need this template
        params.chat_template = Path(__file__).with_name("smollm3-tools.jinja").read_text("utf-8")
    server = xllamacpp.Server(params)
    print(json.dumps(server.listening_address), flush=True)
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
