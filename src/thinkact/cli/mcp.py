"""`thinkact mcp`."""

import asyncio
import os
import signal
import sys

from thinkact.cli import options
from thinkact.cli.recipe import Recipe
from thinkact.core.extras import require


@options.with_recipe()
def mcp(recipe: Recipe, quiet: options.Quiet = False) -> None:
    require("mcp", "mcp")
    from thinkact.cli.mcp_server import serve

    # The protocol keeps the real stdout. What Python, C or a child process prints goes to stderr.
    with os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n") as wire:
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        built = recipe.build(verbose=not quiet)
        # A thread that reads stdin cannot be cancelled.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        asyncio.run(serve(built, recipe, wire))
