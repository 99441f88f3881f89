"""The `thinkact` command."""

import io
import re
import sys
from collections.abc import Sequence

from thinkact.cli.app import COMMANDS, app_for
from thinkact.cli.report import complain
from thinkact.core.errors import ThinkactError, UsageError

_TAKES_A_VALUE = re.compile("-q?m|--(?!(approve-all|fleet|fresh|help|html|json|quiet|wait)$)[^=]+")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows a pipe has a code page
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    if sys.argv[1:] == ["--version"]:
        from importlib.metadata import version

        print(f"thinkact {version('thinkact')}")
        return
    arguments = _command_first(sys.argv[1:])
    try:
        app_for(arguments[0])(arguments, prog_name="thinkact")
    except ThinkactError as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)


def _command_first(arguments: Sequence[str]) -> list[str]:
    """A command may come after its options, and where there is none it is `ask`."""
    if arguments in (["--help"], ["-h"]) or (not arguments and sys.stdin.isatty()):
        return ["--help"]
    is_value = False
    for position, argument in enumerate(arguments):
        if not is_value and argument in COMMANDS:
            return [argument, *arguments[:position], *arguments[position + 1 :]]
        if argument == "--" or not (is_value or argument.startswith("-")):
            break
        is_value = not is_value and bool(_TAKES_A_VALUE.fullmatch(argument))
    return ["ask", *arguments]
