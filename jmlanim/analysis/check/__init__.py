"""Finding the defects of a specification, on the transition relation that the animator uses."""

from jmlanim.analysis.check.program import Result, check_program, subjects_of

__all__ = ["Result", "check_program", "subjects_of"]
