"""Installs thinkact as a user would, outside the checkout, and runs the command from there.

The compiled sandbox comes from the user's cache if it is there. Its name is a hash of the
installed sources, so a package that lacks one cannot borrow it.
"""

import argparse
import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCE = ROOT / "src" / "thinkact"
sys.path.insert(0, str(ROOT / "tests"))

from support.chat import chat_server  # noqa: E402
from support.loopback import Received, serving  # noqa: E402
from thinkact.testing import call  # noqa: E402

SETTINGS = "PYTHON", "VIRTUAL_ENV", "THINKACT_", "OPENAI_", "TAVILY_", "OTEL_"
NEED_AN_EXTRA = [
    ("documents", "--tools documents=. question"),
    ("litellm", "--model litellm:openai/stand-in question"),
    ("mcp", "mcp"),
    ("mcp", "--tools mcp=http://{address}/ question"),
    ("postgres", "runs --store postgresql://{address}/runs"),
    ("server", "serve --port 0"),
    ("sql", "--tools sql=table.csv question"),
    ("transformers", "--model transformers:. question"),
    ("web", "--tools fetch http://{address}/"),
]


class Installed:
    """A new environment in `folder`, with a stand-in at `address` for every service."""

    def __init__(self, folder: Path, address: str) -> None:
        self.folder, self.address = folder, address
        paths = sysconfig.get_paths("venv", {"base": folder / "venv", "platbase": folder / "venv"})
        self.scripts, self.package = Path(paths["scripts"]), Path(paths["purelib"], "thinkact")
        self.work = folder / "work"

    def install(self, *, git: bool) -> None:
        if git:  # the pip that comes with Python 3.11 wants a host in this form
            wanted = f"thinkact @ git+{ROOT.as_uri().replace('///', '//localhost/', 1)}"
        else:
            pip("wheel", "--no-deps", "--wheel-dir", self.folder, ROOT)
            [wanted] = map(str, self.folder.glob("*.whl"))
        venv.create(self.folder / "venv", symlinks=os.name != "nt")
        pip("--python", self.folder / "venv", "install", "--no-compile", wanted)
        self.work.mkdir()
        (self.work / "table.csv").write_text("a,b\n1,2\n")

    def thinkact(self, arguments: str, **settings: str) -> subprocess.CompletedProcess[str]:
        env = {name: value for name, value in os.environ.items() if not name.startswith(SETTINGS)}
        env |= {
            "THINKACT_MODEL": "openai:stand-in",
            "THINKACT_STORE": "runs.db",
            "OPENAI_BASE_URL": f"http://{self.address}",
            "THINKACT_WIKIPEDIA_URL": f"http://{self.address}",
            "HF_HUB_OFFLINE": "1",
        }
        return subprocess.run(
            [self.scripts / "thinkact", *arguments.format(address=self.address).split()],
            cwd=self.work,
            env=env | settings,
            input="",
            capture_output=True,
            text=True,
            timeout=300,
        )


def pip(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


def reply(request: Received) -> object:
    """Calls the first tool, and answers with what that gave."""
    last = request.json["messages"][-1]
    if last["role"] == "tool":
        return last["content"]
    if request.json["tools"][0]["function"]["name"] == "fetch":
        return call("fetch", url=last["content"])
    return call("python", code="import sys; print(sys.platform, 17 * 23)")


def faults(installed: Installed) -> Iterator[str]:
    for path in SOURCE.rglob("*"):
        is_data = path.is_file() and path.suffix not in (".py", ".pyc")
        if is_data and not (installed.package / path.relative_to(SOURCE)).is_file():
            yield f"{path.relative_to(ROOT)} was not installed."

    done = installed.thinkact("What is 17 * 23?")
    if (done.returncode, done.stdout) != (0, "wasi 391\n"):
        yield f"The sandbox gave no answer:\n{done.stdout}{done.stderr}"
    done = installed.thinkact("show last --html")
    if done.returncode or "wasi 391" not in done.stdout:
        yield f"The run's web page was not made:\n{done.stderr}"

    tries = [(extra, installed.thinkact(arguments)) for extra, arguments in NEED_AN_EXTRA]
    collector = f"http://{installed.address}"
    tries.append(("otel", installed.thinkact("question", OTEL_EXPORTER_OTLP_ENDPOINT=collector)))
    for extra, done in tries:
        remedies = f"PATH_TO_CLONE[{extra}]", f"thinkact[{extra}] @ git+"
        helpful = all(each in done.stderr for each in remedies) and "Traceback" not in done.stderr
        if not (done.returncode and helpful):
            yield f"{done.args[1:]} did not stop to ask for the {extra} extra:\n{done.stderr}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--git", action="store_true", help="install the last commit by its git URL")
    git = parser.parse_args().git
    with tempfile.TemporaryDirectory() as folder, chat_server(serving, reply) as server:
        installed = Installed(Path(folder), server.url.removeprefix("http://"))
        installed.install(git=git)
        if found := list(faults(installed)):
            sys.exit("\n".join(found))
    print("The installed package is whole, answers, and names each missing extra.")


if __name__ == "__main__":
    main()
