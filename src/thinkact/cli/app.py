"""The list of commands."""

import os

import typer

from thinkact.cli.ask import ask
from thinkact.cli.chat import chat
from thinkact.cli.continuing import fork, replay, resume
from thinkact.cli.evaluation import eval
from thinkact.cli.history import delete, export, runs, show
from thinkact.cli.mcp import mcp
from thinkact.cli.serve import serve
from thinkact.cli.worker import submit, worker


def _export_spans() -> None:
    """Before any command, if the standard variables name a collector."""
    setting = os.environ.get
    named = setting("OTEL_EXPORTER_OTLP_ENDPOINT") or setting("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
    off = setting("OTEL_SDK_DISABLED", "").lower() == "true"
    if named and not off and setting("OTEL_TRACES_EXPORTER") != "none":
        from thinkact import telemetry

        telemetry.enable(telemetry.otlp_provider())


app = typer.Typer(
    help='Ask an agent: thinkact "question". See thinkact ask --help for the options.',
    epilog="Exit status: 0 done, 1 failed, 2 bad usage, 3 limit reached, 4 paused.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    callback=_export_spans,
)
for command in (
    ask,
    chat,
    runs,
    show,
    resume,
    fork,
    replay,
    export,
    delete,
    eval,
    submit,
    worker,
    serve,
    mcp,
):
    app.command(command.__name__)(command)
