"""Paces Python's cycle collector to the number of runs under way.

It looks at new objects whenever some hundreds more are alive. With many runs waiting on a model,
those are requests in flight, and searching them for garbage would take a third of the time.
"""

import gc
import threading

OBJECTS_PER_RUN = 300


class _Pace:
    """Each run enters it. The program's own threshold is the least, and is back at the end."""

    def __init__(self) -> None:
        self._lock = threading.RLock()  # a collection may itself end an abandoned run
        self._runs = self._own = self._paced = 0

    def __enter__(self) -> None:
        self._count(1)

    def __exit__(self, *_: object) -> None:
        self._count(-1)

    def _count(self, change: int) -> None:
        with self._lock:
            self._runs += change
            if (threshold := gc.get_threshold()[0]) != self._paced:
                self._own = threshold
            self._paced = self._own and max(self._own, self._runs * OBJECTS_PER_RUN)  # 0 is "off"
            gc.set_threshold(self._paced)


paced_collector = _Pace()
