"""`thinkact mcp`."""

import asyncio
import os
import signal
import sys

from thinkact.cli import options
from thinkact.cli.recipe import Recipe
from thinkact.core.extras import require


def mcp(
    model: options.Model = None,
    agent: options.AgentFile = None,
    tools: options.Tools = None,
    strategy: options.Strategy = None,
    protocol: options.Protocol = None,
    instructions: options.Instructions = None,
    max_steps: options.MaxSteps = None,
    store: options.Store = None,
    quiet: options.Quiet = False,
) -> None:
    """Serve the agent as an MCP tool, on stdin and stdout."""
    require("mcp", "mcp")
    from thinkact.cli.mcp_server import serve

    # The protocol keeps the real stdout. What Python, C or a child process prints goes to stderr.
    with os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n") as wire:
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        recipe = Recipe(agent, model, tools, strategy, protocol, instructions, max_steps, store)
        built = recipe.build(verbose=not quiet)
        signal.signal(
            signal.SIGINT, signal.SIG_DFL
        )  # a thread that reads stdin cannot be cancelled
        asyncio.run(serve(built, recipe.labels, wire))
