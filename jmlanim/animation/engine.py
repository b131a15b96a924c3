"""What all the states of one animation share."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path

from jmlanim.animation.encoding.universe import Universe
from jmlanim.animation.omissions import Omissions
from jmlanim.model.options import Options
from jmlanim.parse import Reader
from jmlanim.solver import Solver, Terms


class Engine:
    """A loaded specification with its terms and its solver. One thread uses it at a time; any thread
    may call `solver.cancel()`."""

    def __init__(self, reader: Reader, options: Options) -> None:
        self.reader = reader
        self.program = reader.program
        self.terms = Terms()
        self.universe = Universe(self.program, self.terms)
        self.solver = Solver(self.terms, options.timeout, options.max_length)
        self.omissions = Omissions()
        self.options = options

    @staticmethod
    def load(paths: Sequence[Path], options: Options, ignored: Collection[tuple[str, int]] = ()) -> Engine:
        return Engine(Reader(paths, options, ignored), options)

    def configure(self, options: Options) -> None:
        """Change options that do not bear on reading."""
        self.options = options
        self.solver.timeout, self.solver.max_length = options.timeout, options.max_length
