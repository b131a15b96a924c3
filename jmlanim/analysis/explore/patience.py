"""A deadline for a whole search, beside the solver's for each question."""

from __future__ import annotations

import time


class OutOfPatience(Exception):
    pass


class Patience:
    """`check` serves as an explorer's `meanwhile`."""

    def __init__(self, seconds: float) -> None:
        self.seconds_left, self._deadline, self._since = seconds, 0.0, 0.0

    def start(self, seconds: float) -> None:
        self._since = time.monotonic()
        self._deadline = self._since + seconds

    def stop(self) -> None:
        self.seconds_left -= time.monotonic() - self._since

    def check(self) -> None:
        if time.monotonic() > self._deadline:
            raise OutOfPatience
