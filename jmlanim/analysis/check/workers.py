"""Checking a project's classes, in this process or in several, with results in source order."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import chain
from pathlib import Path

from jmlanim.analysis.check.program import Result, check_class, has_invariants, subjects_of, without_repeats
from jmlanim.analysis.check.scripts import Scripts
from jmlanim.animation.engine import Engine
from jmlanim.model.options import Options
from jmlanim.parse import Reader


def check_classes(
    reader: Reader, paths: Sequence[Path], options: Options, jobs: int
) -> Generator[Result, None, None]:
    """`reader` has read `paths`, as each further process does for itself. Closing the iterator ends those."""
    classes = reader.program.requested
    numbers = [number for number, decl in enumerate(classes) if has_invariants(decl) or subjects_of(decl)]
    if min(jobs, len(numbers)) <= 1:
        yield from without_repeats(chain.from_iterable(_check(reader, options, each) for each in numbers))
        return
    with _pool(min(jobs, len(numbers))) as pool:
        # The processes start here, and inherit that Ctrl-C is for this one to handle.
        with _deaf_to_interrupts():
            pending = [pool.submit(_work, tuple(paths), options, each) for each in numbers]
        yield from without_repeats(chain.from_iterable(each.result() for each in pending))


def _check(reader: Reader, options: Options, number: int) -> Iterator[Result]:
    """Each class starts afresh, so that its results do not depend on which classes came before it."""
    engine = Engine(reader, options)
    return check_class(engine, reader.program.requested[number], Scripts(engine))


@contextmanager
def _pool(jobs: int) -> Iterator[ProcessPoolExecutor]:
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(
        jobs, multiprocessing.get_context("spawn"), _prepare, (sys.getrecursionlimit(),)
    )
    try:
        yield pool
    finally:
        for child in set(multiprocessing.active_children()) - others:
            child.terminate()
        pool.shutdown(cancel_futures=True)


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def _prepare(recursion_limit: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.setrecursionlimit(recursion_limit)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed outright has no chance to end its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(paths: tuple[Path, ...], options: Options, number: int) -> list[Result]:
    return list(_check(_reader(paths, options), options, number))


@cache
def _reader(paths: tuple[Path, ...], options: Options) -> Reader:
    return Reader(paths, options)
