"""Runs the real `thinkact` command."""

import subprocess
import sys

COMMAND = [sys.executable, "-m", "thinkact"]


def thinkact(*arguments, stdin="", **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], input=stdin, capture_output=True, text=True, **options
    )
