"""The options that several commands share."""

import functools
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

from typer import Argument, Option

from thinkact.cli.recipe import Recipe

Command = Callable[..., None]

AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Print no trace.")]
Session = Annotated[str | None, Option("--session", help="The id of a conversation to keep.")]
NewRunId = Annotated[str | None, Option("--run-id", help="An id of your choice.")]
RunId = Annotated[str, Argument(metavar="RUN", help="A run's id, or `last`.")]

_MODEL = "Such as local or openai:gpt-4o-mini. [default: THINKACT_MODEL, else local]"
_TOOLS = (
    "Built-in tools, such as python,sql=data.csv; or none. "
    """Quote one that holds a comma: '"sql=a,b.csv"'. """
    "[default: python,calculator,wikipedia, and web_search if TAVILY_API_KEY is set]"
)
_STORE = (
    "A SQLite file or a postgresql:// URL. "
    "[default: the agent's, else THINKACT_STORE, else runs.db in your data folder]"
)
_OF_A_RECIPE = {
    "model": Annotated[str | None, Option("--model", "-m", help=_MODEL)],
    "agent": Annotated[str | None, Option(metavar="FILE.py:NAME", help="An agent of your own.")],
    "tools": Annotated[str | None, Option(metavar="A,B", help=_TOOLS)],
    "strategy": Annotated[str | None, Option(help="[default: react]")],
    "protocol": Annotated[str | None, Option(help="auto, text, native or code.")],
    "instructions": Annotated[str | None, Option(help="For the system message.")],
    "max_steps": Annotated[int | None, Option(min=1, help="The most model calls.")],
    "store": Annotated[str | None, Option(help=_STORE)],
}


def with_recipe(*names: str) -> Callable[[Command], Command]:
    """Gives a command these options of a `Recipe`, or all, as one in its first parameter."""
    names = names or tuple(_OF_A_RECIPE)

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(**given: Any) -> None:
            command(Recipe(**{name: given.pop(name) for name in names}), **given)

        kind = Parameter.KEYWORD_ONLY
        shared = (Parameter(n, kind, default=None, annotation=_OF_A_RECIPE[n]) for n in names)
        _, *own = (each.replace(kind=kind) for each in signature(command).parameters.values())
        vars(gather)["__signature__"] = Signature([*shared, *own])  # which is what Typer reads
        return gather

    return decorate
