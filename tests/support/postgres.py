"""A real PostgreSQL server on loopback, for tests and benchmarks."""

import contextlib
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

PASSWORD = "hush-4f9a1c"
MISSING = "PostgreSQL is not installed (on Debian: apt-get install postgresql)."


def binaries():
    """The folder that holds the server's programs, or None."""
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    return max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)


class Server:
    def __init__(self, folder):
        self.folder = folder
        self._names = (f"test_{number}" for number in itertools.count())
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port = spare.getsockname()[1]

    def url(self, database="postgres"):
        return f"postgresql://thinkact:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """Gives the URL of an empty database."""
        import psycopg

        name = next(self._names)
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c max_connections=200"
        self.run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def stop(self, mode="fast"):
        """The mode `immediate` is a crash."""
        self.run("pg_ctl", "stop", "-D", "data", "-m", mode)

    def run(self, program, *arguments):
        command = [binaries() / program, *arguments]
        user = "nobody" if _is_root() else None  # the server refuses to run as root
        done = subprocess.run(command, cwd=self.folder, user=user, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stdout}{done.stderr}")


@contextlib.contextmanager
def running():
    """Starts a server in a temporary folder, and removes both afterwards."""
    if not binaries():
        raise RuntimeError(MISSING)
    with tempfile.TemporaryDirectory(prefix="thinkact-postgres-") as folder:
        Path(folder, "password").write_text(PASSWORD)
        if _is_root():
            for path in (folder, Path(folder, "password")):
                shutil.chown(path, "nobody")
        server = Server(folder)
        options = "--username=thinkact --pwfile=password --auth=password --encoding=UTF8"
        server.run("initdb", "data", "--no-sync", "--no-locale", *options.split())
        server.start()
        try:
            yield server
        finally:
            server.stop("immediate")


def _is_root():
    return os.name == "posix" and os.geteuid() == 0
