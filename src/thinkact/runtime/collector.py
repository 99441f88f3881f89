"""Paces Python's cycle collector to the number of runs under way.

It looks at new objects whenever some hundreds more are alive. With many runs waiting on a model,
those are requests in flight, and searching them for garbage would take a third of the time.
"""

import gc
import threading

OBJECTS_PER_RUN = 300


class _Pace:
    """Each run enters it. The threshold only rises, until the last run restores the program's."""

    def __init__(self) -> None:
        self._lock = threading.RLock()  # a collection may itself end an abandoned run
        self._runs = self._most_runs = self._own = self._paced = 0

    def __enter__(self) -> None:
        self._count(1)

    def __exit__(self, *_: object) -> None:
        self._count(-1)

    def _count(self, change: int) -> None:
        with self._lock:
            self._runs += change
            self._most_runs = self._runs and max(self._most_runs, self._runs)
            if (threshold := gc.get_threshold()[0]) != self._paced:
                self._own = threshold
            wanted = max(self._own, self._most_runs * OBJECTS_PER_RUN)
            self._paced = self._own and wanted  # zero turns collection off
            gc.set_threshold(self._paced)


paced_collector = _Pace()
