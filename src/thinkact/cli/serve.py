"""`thinkact serve`."""

import contextlib
import logging
from typing import Annotated

from typer import Option

from thinkact.cli import options
from thinkact.cli.recipe import Recipe


def serve(
    model: options.Model = None,
    agent: Annotated[
        list[str] | None, Option(metavar="FILE.py:NAME", help="An agent of your own. Repeatable.")
    ] = None,
    tools: options.Tools = None,
    strategy: options.Strategy = None,
    protocol: options.Protocol = None,
    instructions: options.Instructions = None,
    max_steps: options.MaxSteps = None,
    store: options.Store = None,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="With 0, any that is free.")] = 8000,
    allow_origin: Annotated[
        list[str] | None, Option(metavar="URL", help="A site whose pages may call. Repeatable.")
    ] = None,
    fleet: Annotated[bool, Option("--fleet", help="Hand runs to `thinkact worker`.")] = False,
) -> None:
    """Serve agents over HTTP: a web page, an API for runs, and OpenAI's chat format."""
    from thinkact.server.app import create_app, token_from_environment
    from thinkact.server.hosting import Host, listen

    files: list[str | None] = [*agent] if agent else [None]
    shared = model, tools, strategy, protocol, instructions, max_steps, store
    recipes = [Recipe(file, *shared) for file in files]
    kept_in = recipes[0].open_store()
    agents = [recipe.build(store=kept_in) for recipe in recipes]
    labels = {built.name: recipe.labels for built, recipe in zip(agents, recipes, strict=True)}
    app = create_app(*agents, allow_origins=allow_origin or (), fleet=fleet, labels=labels)
    listener, address = listen(host or "127.0.0.1", port)
    if token_from_environment():
        print(f"Serving at {address}/ with the token in THINKACT_TOKEN.", flush=True)
    else:
        print(f"Serving at {address}/#token={app.state.token}", flush=True)
    logging.basicConfig(format="%(asctime)s %(message)s")
    with contextlib.suppress(KeyboardInterrupt):
        Host(app).run_on(listener)
