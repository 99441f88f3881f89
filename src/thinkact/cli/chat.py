"""`thinkact chat`: one run for each message, all in one session."""

import contextlib
import re
import shlex
import sys
from typing import Any

import typer
from rich.console import Console

from thinkact.cli import options
from thinkact.cli.approvals import with_approvals
from thinkact.cli.ask import piped_text
from thinkact.cli.chat_input import editor
from thinkact.cli.chat_view import Prose, TurnTrace
from thinkact.cli.recipe import Recipe
from thinkact.cli.report import EXIT_STATUS, complain, explain_end, outcome_of, print_answer
from thinkact.core.errors import ThinkactError
from thinkact.core.narration import printable
from thinkact.core.results import Result
from thinkact.driver import checked_id
from thinkact.runtime.background import wait_for
from thinkact.runtime.hooks import Hooks
from thinkact.runtime.sessions import count_turns

RUNS_SEARCHED = 200
HELP = """\
/new       Start another conversation
/sessions  List recent conversations
/help      Show this
/exit      Leave, as Ctrl-D does
Enter sends. Alt-Enter, or \\ and Enter, starts a line. Ctrl-C stops a turn."""


@options.with_recipe()
def chat(
    recipe: Recipe,
    session: options.Session = None,
    as_json: options.AsJson = False,
    quiet: options.Quiet = False,
) -> None:
    Chat(recipe, session, as_json=as_json, quiet=quiet).hold()


class Chat:
    def __init__(self, recipe: Recipe, session: str | None, *, as_json: bool, quiet: bool) -> None:
        self._session = checked_id(session)
        self._agent = recipe.build(verbose=False)
        self._labels, self._store_option = recipe.labels, recipe.store_option
        self._as_json = as_json
        self._quiet = quiet
        self._notes = Console(stderr=True)

    def hold(self) -> None:
        try:
            if sys.stdin.isatty():
                self._at_terminal()
            else:
                self._from_pipe()
        finally:
            self._say_how_to_continue()

    def _at_terminal(self) -> None:
        read, turns = editor(), self._turns()
        earlier = f" Continuing after {turns} turn{'s' * (turns != 1)}." if turns else ""
        self._note(f"{self._agent.role.models[0]}.{earlier} /help for help, Ctrl-D to leave.")
        with contextlib.suppress(EOFError):
            while True:
                with contextlib.suppress(KeyboardInterrupt):
                    self._take(read())
                    self._notes.line()

    def _from_pipe(self) -> None:
        """Exits with the status of the first turn that did not end well."""
        first = 0
        with contextlib.suppress(EOFError):
            for line in sys.stdin.buffer:
                status = self._take(piped_text(line))
                if status == EXIT_STATUS["cancelled"]:  # there is no prompt to go back to
                    raise typer.Exit(status)
                first = first or status
        raise typer.Exit(first)

    def _take(self, message: str) -> int:
        message = message.rstrip()
        try:
            if re.fullmatch("/[a-z?]+", message):
                self._obey(message)
            elif message:
                return self._show(self._turn(message))
        except ThinkactError as error:
            complain(str(error))
            return EXIT_STATUS["failed"]
        return 0

    def _obey(self, command: str) -> None:
        match command:
            case "/exit" | "/quit":
                raise EOFError
            case "/new":
                self._say_how_to_continue()
                self._session = checked_id(None)
                self._note("This is a new conversation.")
            case "/sessions":
                runs = wait_for(self._agent.store.runs(limit=RUNS_SEARCHED))
                tasks = {run.session: " ".join(run.task.split()) for run in runs if run.session}
                listed = "\n".join(f"{id}  {task:.60}" for id, task in tasks.items())
                self._note(listed or "There are none yet.")
            case "/help" | "/?":
                self._note(HELP)
            case _:
                complain(f"There is no command {command}. /help lists them.")

    def _turn(self, message: str) -> Result[Any]:
        with TurnTrace(Console(stderr=True, quiet=self._quiet)) as trace:
            agent = self._agent.replace(hooks=[*self._agent.role.hooks, Hooks(on_event=trace)])
            result = outcome_of(
                lambda: agent.run(message, session=self._session, labels=self._labels)
            )
            return with_approvals(agent, result)

    def _show(self, result: Result[Any]) -> int:
        if result.status == "cancelled":
            self._notes.line()  # after the terminal's own ^C
        if isinstance(result.answer, str) and sys.stdout.isatty() and not self._as_json:
            Console().print(Prose(result.answer))
        else:
            print_answer(result, as_json=self._as_json)
        sys.stdout.flush()  # a program at the other end waits for it before it writes again
        explain_end(result, self._store_option)
        return EXIT_STATUS[result.status]

    def _say_how_to_continue(self) -> None:
        if self._turns():
            command = f"thinkact chat --session {shlex.quote(self._session)}"
            self._note(f"To continue, with the same options: {command}")

    def _turns(self) -> int:
        return wait_for(count_turns(self._agent.store, self._session))

    def _note(self, text: str) -> None:
        self._notes.out(printable(text), style="dim", highlight=False)
