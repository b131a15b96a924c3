"""Whether a new specification refines an old one, method by method."""

from jmlanim.analysis.compare.pairing import compare
from jmlanim.analysis.compare.results import Comparison, Difference, Verdict

__all__ = ["Comparison", "Difference", "Verdict", "compare"]
