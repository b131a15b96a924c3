"""One query's deadline, and running native code so that it can be stopped."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

from jmlanim.solver.answers import Cancelled, Undetermined

T = TypeVar("T")
_POLL_SECONDS = 0.02
_GRACE_SECONDS = 0.7
_GRACE_AFTER_CTRL_C = 0.1


class OutOfTime(Undetermined):
    pass


class Budget:
    def __init__(self, seconds: float, cancelled: threading.Event) -> None:
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds
        self._cancelled = cancelled

    @property
    def remaining(self) -> float:
        return self._deadline - time.monotonic()

    def share(self, fraction: float) -> "Budget":
        """A budget for an attempt that must leave time for others."""
        part = Budget(self._seconds, self._cancelled)
        part._deadline = time.monotonic() + self.remaining * fraction
        return part

    def check(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled
        if self.remaining <= 0:
            raise OutOfTime(f"no answer within the time limit of {self._seconds:g} s")

    def run(self, work: Callable[[], T], stop: Callable[[], object]) -> T:
        """Runs a back end on a thread of its own, since Python sees no Ctrl-C inside a native call."""
        self.check()
        results: list[T] = []
        errors: list[Exception] = []
        done = threading.Event()

        def target() -> None:
            try:
                results.append(work())
            except Exception as error:
                errors.append(error)
            finally:
                done.set()

        threading.Thread(target=target, name="solver back end", daemon=True).start()
        grace = _GRACE_SECONDS
        try:
            while not done.wait(_POLL_SECONDS):
                self.check()
        except KeyboardInterrupt:
            grace = _GRACE_AFTER_CTRL_C
            raise
        finally:
            # A back end misses a stop that arrives before it has started, so repeat it.
            give_up = time.monotonic() + grace
            while not done.is_set() and time.monotonic() < give_up:
                stop()
                done.wait(_POLL_SECONDS)
        if errors:
            raise errors[0]
        return results[0]
