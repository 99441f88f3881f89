"""Compiles the guest in the current folder. A program of its own, so that it can be killed."""

import os
import sys
from pathlib import Path

COMMAND = "componentize-py -d world.wit -w sandbox componentize -p . interpreter -o sandbox.wasm"


def main(output: str, *import_paths: str) -> None:
    sys.path += import_paths
    import componentize_py  # type: ignore[import-untyped]
    from wasmtime import Engine
    from wasmtime.component import Component

    sys.argv = COMMAND.split()
    componentize_py.script()
    with Path(output).open("wb") as file:
        file.write(Component.from_file(Engine(), "sandbox.wasm").serialize())
        file.flush()
        os.fsync(file.fileno())


if __name__ == "__main__":
    main(*sys.argv[1:])
