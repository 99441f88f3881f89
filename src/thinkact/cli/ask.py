"""`thinkact "question"`."""

import contextlib
import sys
from typing import Annotated

from typer import Argument

from thinkact.cli import options
from thinkact.cli.approvals import with_approvals
from thinkact.cli.recipe import Recipe
from thinkact.cli.report import outcome_of, report
from thinkact.core.errors import UsageError


@options.with_recipe()
def ask(
    recipe: Recipe,
    question: Annotated[list[str] | None, Argument(help="Left out, it is read from stdin.")] = None,
    session: options.Session = None,
    run_id: options.NewRunId = None,
    as_json: options.AsJson = False,
    quiet: options.Quiet = False,
) -> None:
    task = " ".join(question or ())
    if not question and sys.stdin.isatty():
        raise UsageError('Give a question: thinkact "What is 17 * 23?"')
    if not question or task == "-":
        task = read_stdin()
    built = recipe.build(verbose=not quiet)
    result = outcome_of(
        lambda: built.run(task, session=session, run_id=run_id, labels=recipe.labels)
    )
    report(with_approvals(built, result), recipe.store_option, as_json=as_json)


def read_stdin() -> str:
    return piped_text(sys.stdin.buffer.read())


def piped_text(data: bytes) -> str:
    if b"\0" not in data:  # ASCII in UTF-16 with no BOM is valid UTF-8
        with contextlib.suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")
    raise UsageError(
        "Stdin is not UTF-8 text. It may be UTF-16, a Windows encoding or a binary file. "
        "Save it as UTF-8, or convert it, as with iconv -f UTF-16 -t UTF-8."
    )
