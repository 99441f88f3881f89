"""The `thinkact` command."""

import sys
from collections.abc import Collection, Sequence

from dotenv import find_dotenv, load_dotenv

from thinkact.cli.app import app
from thinkact.cli.report import complain
from thinkact.core.errors import ThinkactError, UsageError

_FLAGS = {"--json", "--html", "--quiet", "-q", "--approve-all", "--fresh", "--wait"}


def main() -> None:
    commands = {command.name or "" for command in app.registered_commands}
    try:
        _read_dot_env()
        app(_command_first(sys.argv[1:], commands), prog_name="thinkact")
    except ThinkactError as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)


def _read_dot_env() -> None:
    path = find_dotenv(usecwd=True)
    try:
        load_dotenv(path, encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} cannot be read ({error}). Save it as UTF-8.") from None


def _command_first(arguments: Sequence[str], commands: Collection[str]) -> list[str]:
    """A command may come after its options, and where there is none it is `ask`."""
    if arguments in (["--help"], ["-h"]) or (not arguments and sys.stdin.isatty()):
        return ["--help"]
    is_value = False
    for position, argument in enumerate(arguments):
        if not is_value and argument in commands:
            return [argument, *arguments[:position], *arguments[position + 1 :]]
        if argument == "--" or not (is_value or argument.startswith("-")):
            break
        is_value = not is_value and "=" not in argument and argument not in _FLAGS
    return ["ask", *arguments]
