"""A script, `tether.py OWNER_PID COMMAND...`: runs a server that cannot outlive its owner.

A killed owner cleans up nothing, and not every server leaves when its input closes. This script
leads the server's process group, and ends the group once the owner or the server is gone.
"""

import contextlib
import os
import signal
import subprocess
import sys

POLL_SECONDS = 0.2
GRACE_SECONDS = 1


def main(owner: int, command: list[str]) -> None:
    try:
        server = subprocess.Popen(command)
    except OSError as error:
        sys.exit(f"{command[0]}: {error.strerror}")
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.close(0)
    os.close(1)

    def wait(seconds: float) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            server.wait(seconds)

    while os.getppid() == owner and server.returncode is None:
        wait(POLL_SECONDS)
    os.killpg(os.getpid(), signal.SIGTERM)
    wait(GRACE_SECONDS)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
