"""The options that several commands share."""

from typing import Annotated

from typer import Argument, Option

Model = Annotated[
    str | None,
    Option("--model", "-m", help="Such as local or openai:gpt-4o-mini. [default: local]"),
]
AgentFile = Annotated[
    str | None, Option("--agent", metavar="FILE.py:NAME", help="An agent of your own.")
]
Tools = Annotated[
    str | None,
    Option(
        "--tools",
        metavar="A,B",
        help="Built-in tools, such as python,sql=data.csv; or none. "
        "[default: python,calculator,wikipedia, and web_search if TAVILY_API_KEY is set]",
    ),
]
Strategy = Annotated[str | None, Option("--strategy", help="[default: react]")]
Protocol = Annotated[str | None, Option("--protocol", help="auto, text, native or code.")]
Instructions = Annotated[str | None, Option("--instructions", help="For the system message.")]
MaxSteps = Annotated[int | None, Option("--max-steps", min=1, help="The most model calls.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Print no trace.")]
Store = Annotated[
    str | None,
    Option(
        "--store",
        help="A SQLite file or a postgresql:// URL. "
        "[default: THINKACT_STORE, else runs.db in your data folder]",
    ),
]
Session = Annotated[str | None, Option("--session", help="The id of a conversation to keep.")]
RunId = Annotated[str, Argument(metavar="RUN", help="A run's id, or `last`.")]
