"""Cases in which an agent runs: every feature through every interface."""

import time
from functools import partial
from pathlib import Path

from features import FEATURES
from interfaces import INTERFACES


def seconds(name, interface, stores, size):
    """From making the agent to its answer, but without the start of a server or a worker."""
    feature, (ready, usual_store) = FEATURES[name], INTERFACES[interface]
    place, store = stores(feature.store or usual_store)
    job = feature.job(size, store)
    job.file, job.place = "agent.py", place
    source = f"import features\nagent = features.FEATURES[{name!r}].agent({size})"
    Path(job.file).write_text(source)
    started = time.perf_counter()
    agent = None if interface == "command" else feature.agent(size).replace(store=store)
    making = time.perf_counter() - started
    with ready(agent, job) as ask:
        started = time.perf_counter()
        answer = ask()
        asking = time.perf_counter() - started
    assert str(answer).strip() == job.answer.strip(), f"{name}, {interface}: {answer!r:.200}"
    return making + asking


def cases(stores):
    for name, feature in FEATURES.items():
        for interface in INTERFACES:
            if (feature.store, interface) != ("SQLite", "worker"):
                timer = partial(seconds, name, interface, stores)
                yield name, interface, feature.unit, feature.small, timer
