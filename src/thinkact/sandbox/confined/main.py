"""The worker inside bubblewrap. The modules that it imports are mounted beside it."""

# mypy: disable-error-code="import-not-found"

import json
import os
import random
import sys
import tempfile
from typing import IO

import limits
import pictures
import senses
from notebook import MAX_OUTPUT, Notebook
from runner import World

NO_PACKAGES = "That package is not here, and nothing can be installed."


def take_over_streams() -> IO[bytes]:
    """Leaves nothing to read, and returns the file that gets what C code prints."""
    with tempfile.TemporaryFile() as empty:
        os.dup2(empty.fileno(), 0)
    stray = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115  (lasts as long as we do)
    os.dup2(stray.fileno(), 1)
    os.dup2(stray.fileno(), 2)
    return stray


def main(memory_mb: str) -> None:
    limits.impose(int(memory_mb))
    world = World(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w"))
    stray = take_over_streams()
    notebook = Notebook(world.ask, NO_PACKAGES)
    senses.replace(world)

    def run(cell: str) -> str:
        if not notebook.cells:
            random.seed(os.urandom(16))
        outcome = json.loads(notebook.run(cell))
        outcome["images"], remarks = pictures.album.take()
        stray.seek(0)
        outcome["output"] += stray.read(MAX_OUTPUT).decode(errors="replace") + remarks
        stray.truncate(0)
        return json.dumps(outcome)

    try:
        world.serve(run)
    finally:
        os._exit(1)  # a normal exit would wait for the code's threads


if __name__ == "__main__":
    main(*sys.argv[1:])
