"""`thinkact serve`."""

import contextlib
import logging
from dataclasses import replace
from typing import Annotated

from typer import Option

from thinkact.cli import options
from thinkact.cli.recipe import Recipe


@options.with_recipe("model", "tools", "strategy", "protocol", "instructions", "max_steps", "store")
def serve(
    recipe: Recipe,
    agent: Annotated[
        list[str] | None, Option(metavar="FILE.py:NAME", help="An agent of your own. Repeatable.")
    ] = None,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="With 0, any that is free.")] = 8000,
    allow_origin: Annotated[
        list[str] | None, Option(metavar="URL", help="A site whose pages may call. Repeatable.")
    ] = None,
    fleet: Annotated[bool, Option("--fleet", help="Hand runs to `thinkact worker`.")] = False,
) -> None:
    from thinkact.server.app import create_app, token_from_environment
    from thinkact.server.hosting import Host, listen

    recipes = [replace(recipe, agent=file) for file in agent] if agent else [recipe]
    kept_in = recipes[0].open_store()
    agents = [each.build(store=kept_in) for each in recipes]
    labels = {built.name: each.labels for built, each in zip(agents, recipes, strict=True)}
    app = create_app(*agents, allow_origins=allow_origin or (), fleet=fleet, labels=labels)
    listener, address = listen(host or "127.0.0.1", port)
    if token_from_environment():
        print(f"Serving at {address}/ with the token in THINKACT_TOKEN.", flush=True)
    else:
        print(f"Serving at {address}/#token={app.state.token}", flush=True)
    logging.basicConfig(format="%(asctime)s %(message)s")
    with contextlib.suppress(KeyboardInterrupt):
        Host(app).run_on(listener)
