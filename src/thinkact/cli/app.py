"""The list of commands. Only the one that is run is imported."""

import os
from importlib import import_module

import typer

from thinkact.core.errors import UsageError

COMMANDS = {
    "ask": ("ask", "Answer a question. The word `ask` may be left out."),
    "chat": ("chat", "Talk with an agent. From a pipe, each line is a turn."),
    "runs": ("history", "List runs, newest first."),
    "show": ("history", "Print a run's whole trace and how it stands."),
    "resume": ("continuing", "Carry on a run that paused, failed or was interrupted."),
    "fork": ("continuing", "Start a new run from a step of an old one."),
    "replay": ("continuing", "Run an agent's code against a record, with no live call."),
    "export": ("history", "Print a run as JSON Lines, for thinkact.testing.replay."),
    "delete": ("history", "Delete runs, by id or by age."),
    "eval": ("evaluation", "Score an agent on questions with known answers, or compare several."),
    "submit": ("worker", "Queue a run for a worker, and print its id."),
    "worker": ("worker", "Work on queued runs. SIGTERM finishes those in hand, then exits."),
    "serve": ("serve", "Serve agents as a web page, an API for runs, and OpenAI's chat format."),
    "mcp": ("mcp", "Serve the agent as an MCP tool, on stdin and stdout."),
}
"""Each with the module that has a function of its name, and its help."""


def app_for(chosen: str) -> typer.Typer:
    app = typer.Typer(
        help='Ask an agent: thinkact "question". See thinkact ask --help for the options.',
        epilog="Exit status: 0 done, 1 failed, 2 bad usage, 3 limit reached, 4 paused.",
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
        callback=_before_any_command,
    )
    for name, (module, summary) in COMMANDS.items():
        register = app.command(name, help=summary)
        if name == chosen:
            register(getattr(import_module(f"thinkact.cli.{module}"), name))
        else:
            register(lambda: None)  # only to be listed
    return app


def _before_any_command() -> None:
    _read_dot_env()
    _export_spans()


def _read_dot_env() -> None:
    from dotenv import find_dotenv, load_dotenv

    path = find_dotenv(usecwd=True)
    try:
        load_dotenv(path, encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} cannot be read ({error}). Save it as UTF-8.") from None


def _export_spans() -> None:
    """If the standard variables name a collector."""
    setting = os.environ.get
    named = setting("OTEL_EXPORTER_OTLP_ENDPOINT") or setting("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
    off = setting("OTEL_SDK_DISABLED", "").lower() == "true"
    if named and not off and setting("OTEL_TRACES_EXPORTER") != "none":
        from thinkact import telemetry

        telemetry.enable(telemetry.otlp_provider())
