"""The list of commands."""

import typer

from thinkact.cli.ask import ask
from thinkact.cli.continuing import fork, replay, resume
from thinkact.cli.history import delete, export, runs, show
from thinkact.cli.mcp import mcp
from thinkact.cli.worker import submit, worker

app = typer.Typer(
    help='Ask an agent: thinkact "question". See thinkact ask --help for the options.',
    epilog="Exit status: 0 done, 1 failed, 2 bad usage, 3 limit reached, 4 paused.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    callback=lambda: None,
)
for command in ask, runs, show, resume, fork, replay, export, delete, submit, worker, mcp:
    app.command(command.__name__)(command)
