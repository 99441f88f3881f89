"""Real processes that start at once, forked from one that has done the slow imports."""

import multiprocessing

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(
    [
        "filelock",
        "psycopg",
        "pydantic.main",
        "pydantic.type_adapter",
        "pytest",
        "docstring_parser",
        "thinkact.stores.sql",
        "thinkact.testing",
    ]
)
Barrier = _context.Barrier


class Child:
    """Calls a function, which must be in `support` to be found there."""

    def __init__(self, function, *arguments):
        self._outcome, sender = _context.Pipe(duplex=False)
        self.process = _context.Process(target=_call, args=(sender, function, arguments))
        self.process.start()
        sender.close()

    def wait(self):
        """What the function returned, or None if the process died."""
        with self._outcome:
            try:
                return self._outcome.recv()
            except EOFError:
                return None
            finally:
                self.process.join()


def _call(sender, function, arguments):
    sender.send(function(*arguments))
