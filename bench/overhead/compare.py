"""What thinkact itself costs, beside its peers, over HTTP on loopback against a scripted model.

    python bench/overhead/compare.py [--cases cold,steps10] [--peers agno] [--rounds 1]

Each sample is a new process, rounds are interleaved, and the median counts. A ratio is the best
peer's figure over thinkact's. `bare` is a loop on aiohttp with no safeguard at all: the floor.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

from peers import NO_TELEMETRY, peer_python  # noqa: E402

PEERS = "agno", "langchain", "openai-agents", "pydantic-ai", "smolagents"
OURS = "thinkact", "bare"


class Case(NamedTuple):
    title: str
    arguments: str
    figure: str
    """Lower is better."""
    rounds: int
    target: float | None = None
    """The ratio to reach. A case that has none is run only on request, and without peers."""
    memory_target: float | None = None


CASES = {
    "cold": Case("Process start to first answer", "--steps 1", "process_s", 5, 2.5),
    "steps10": Case("10-step run", "--steps 10 --warm --repeat 9", "cpu_ms_per_step", 3, 4),
    "steps200": Case("200-step run", "--steps 200 --warm", "cpu_ms_per_step", 3, 10),
    "concurrent": Case(
        "500 runs at once", "--steps 5 --runs 500 --latency 50 --warm", "wall_s", 3, 8, 2
    ),
    "steps2000": Case("2,000-step run", "--steps 2000 --warm", "cpu_ms_per_step", 1),
    "crowd": Case("5,000 runs at once", "--steps 5 --runs 5000 --latency 50 --warm", "wall_s", 1),
}


def sample(name, url, arguments):
    python = sys.executable if name in OURS else peer_python(name)
    driver = HERE / "drivers" / f"with_{name.replace('-', '_')}.py"
    environment = os.environ | NO_TELEMETRY | {"HF_HUB_OFFLINE": "1"}
    environment |= {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "unused"}
    for variable in "PYTHONDONTWRITEBYTECODE", "THINKACT_STORE":
        environment.pop(variable, None)
    started = time.perf_counter()
    done = subprocess.run(
        [python, driver, *arguments.split()], capture_output=True, text=True, env=environment
    )
    seconds = time.perf_counter() - started
    if done.returncode:
        sys.exit(f"{name} failed:\n{done.stderr.strip()[-1000:]}")
    return json.loads(done.stdout.splitlines()[-1]) | {"process_s": seconds}


def measure(case, names, url, rounds):
    """The median of each figure, by library."""
    samples = {name: [] for name in names}
    for _ in range(rounds or case.rounds):
        for name in names:
            samples[name].append(sample(name, url, case.arguments))
    return {
        name: {figure: median(one[figure] for one in taken) for figure in taken[0]}
        for name, taken in samples.items()
    }


def report(case, medians):
    figures = [case.figure, *["runs_per_s"] * (case.figure == "wall_s"), "peak_mb"]
    print(f"\n{case.title:30}" + "".join(f"{figure:>17}" for figure in figures))
    for name, values in medians.items():
        print(f"  {name:28}" + "".join(f"{values[figure]:17.2f}" for figure in figures))
    peers = [name for name in medians if name not in OURS]
    for figure, target in (case.figure, case.target), ("peak_mb", case.memory_target):
        if peers and target:
            best = min(peers, key=lambda name: medians[name][figure])
            ratio = medians[best][figure] / medians["thinkact"][figure]
            verdict = "met" if ratio >= target else "missed"
            print(f"  {figure}: {best} / thinkact = {ratio:.2f}, target {target}: {verdict}")
    sys.stdout.flush()


def some_of(choices):
    def read(text):
        chosen = [name for name in text.split(",") if name]
        if unknown := set(chosen) - set(choices):
            raise argparse.ArgumentTypeError(f"{min(unknown)} is none of {', '.join(choices)}")
        return chosen

    return read


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    usual = [name for name, case in CASES.items() if case.target]
    parser.add_argument("--cases", type=some_of(CASES), default=usual, help=", ".join(CASES))
    parser.add_argument("--peers", type=some_of(PEERS), default=PEERS, help=", ".join(PEERS))
    parser.add_argument("--rounds", type=int, help="unset, each case has its own number")
    options = parser.parse_args()
    command = [peer_python("overhead-server"), HERE / "server.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            for name in *OURS, *options.peers:  # installs it, and writes its bytecode
                sample(name, url, "--steps 1")
            for case in map(CASES.get, options.cases):
                names = [*OURS, *(options.peers if case.target else ())]
                report(case, measure(case, names, url, options.rounds))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
