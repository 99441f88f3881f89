"""thinkact's own engine, for the peers. Prints its address, then serves until its input closes."""

import json
import os
import sys
from pathlib import Path

import xllamacpp

from thinkact.models.local.engine import Settings
from thinkact.models.local.header import read_header
from thinkact.models.local.tuning import parameters
from thinkact.models.local.weights import obtain

WINDOW = 16384  # ten steps of smolagents do not fit in half of it


def main(name):
    weights = obtain(name)
    header = read_header(weights)
    params = parameters(weights, header, Settings(name, WINDOW, None, None), json.loads(input()))
    params.verbosity = 1
    if header.architecture == "smollm3":  # native tool calls need this template
        params.chat_template = Path(__file__).with_name("smollm3-tools.jinja").read_text("utf-8")
    server = xllamacpp.Server(params)
    print(json.dumps(server.listening_address), flush=True)
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
