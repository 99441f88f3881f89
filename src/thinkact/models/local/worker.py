"""The engine's own process: gets the weights, then serves them until its input closes."""

import os
import sys
import threading
import time
from pathlib import Path
from typing import NoReturn

import msgspec

from thinkact.core.codec import dumps
from thinkact.core.errors import SetupError
from thinkact.models.local.engine import REPORT, Report, Settings
from thinkact.models.local.header import Header, read_header
from thinkact.models.local.weights import obtain

STDIN, STDOUT, STDERR = 0, 1, 2


def main() -> None:
    settings, key = msgspec.json.decode(sys.stdin.buffer.readline(), type=tuple[Settings, str])
    lifeline = os.dup(STDIN)
    os.dup2(os.open(os.devnull, os.O_RDONLY), STDIN)  # on Windows, a read of it can block imports
    threading.Thread(target=_leave_when_closed, args=[lifeline], daemon=True).start()
    try:
        weights = obtain(settings.name)
        header = read_header(weights)
    except SetupError as error:
        _fail(str(error))
    except Exception as error:  # a full disk, a malformed checkpoint: no traceback for either
        _fail(f"Could not set up {settings.name}: {type(error).__name__}: {error}")
    _report(Report(header=header))
    os.dup2(STDOUT, STDERR)  # progress was for the user to see; llama.cpp's log is not
    _serve(weights, header, settings, key)


def _serve(weights: Path, header: Header, settings: Settings, key: str) -> None:
    import xllamacpp  # type: ignore[import-untyped]

    from thinkact.models.local.tuning import parameters

    params = parameters(weights, header, settings, key)
    try:
        server = xllamacpp.Server(params)
    except RuntimeError:  # it gives no reason: that is in the log, which another thread writes
        time.sleep(0.2)
        os._exit(1)
    _report(Report(address=server.listening_address, prefix_folder=params.slot_save_path))
    threading.Event().wait()


def _report(report: Report) -> None:
    sys.stdout.buffer.write(b"\n" + REPORT + dumps(report) + b"\n")
    sys.stdout.buffer.flush()


def _fail(message: str) -> NoReturn:
    _report(Report(error=message))
    os._exit(1)


def _leave_when_closed(lifeline: int) -> NoReturn:
    os.read(lifeline, 1)
    os._exit(0)  # at once, from within a download or a reply


if __name__ == "__main__":
    main()
