"""Times one library's runs, checks their answers, and prints the figures as a line of JSON."""

import argparse
import asyncio
import inspect
import json
import os
import resource
import sys
import time
from concurrent.futures import ThreadPoolExecutor

MODEL, ANSWER = "gpt-4o-mini", "The answer is 42."
URL, KEY = os.environ["OPENAI_BASE_URL"], os.environ["OPENAI_API_KEY"]
NO_LIMIT = 100_000

_calls = []


def add(a: int, b: int) -> int:
    """Add two integers.

    Args:
        a: First number.
        b: Second number.
    """
    _calls.append(None)
    return a + b


def measure(run):
    """`run(task)` gives the answer. If it is not async, each run at once gets a thread."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--steps", type=int, required=True, help="tool calls in a run")
    parser.add_argument("--runs", type=int, default=1, help="at once")
    parser.add_argument("--latency", type=int, default=0, help="of the model, in ms")
    parser.add_argument("--repeat", type=int, default=1, help="the median counts")
    parser.add_argument("--warm", action="store_true", help="one untimed run first")
    options = parser.parse_args()
    loop = asyncio.new_event_loop()

    async def gathered(tasks):
        return await asyncio.gather(*map(run, tasks))

    def batch(steps, runs, latency):
        _calls.clear()
        tasks = [f"steps={steps} latency={latency}"] * runs
        wall, cpu = time.perf_counter(), time.process_time()
        if inspect.iscoroutinefunction(run):
            answers = loop.run_until_complete(gathered(tasks))
        else:
            with ThreadPoolExecutor(runs) as pool:
                answers = list((pool.map if runs > 1 else map)(run, tasks))
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        assert set(answers) == {ANSWER}, set(answers)
        assert len(_calls) == steps * runs, f"{len(_calls)} tool calls"
        return wall, cpu

    if options.warm:
        batch(2, 1, 0)
    times = [batch(options.steps, options.runs, options.latency) for _ in range(options.repeat)]
    wall, cpu = (sorted(column)[len(times) // 2] for column in zip(*times, strict=True))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    figures = {
        "wall_s": wall,
        "runs_per_s": options.runs / wall,
        "cpu_ms_per_step": 1000 * cpu / (options.steps + 1) / options.runs,  # a model call each
        "peak_mb": peak / (2**20 if sys.platform == "darwin" else 2**10),
    }
    print(json.dumps(figures), flush=True)
    os._exit(0)  # shutting down is not measured
