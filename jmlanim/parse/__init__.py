"""Text to model: Java with JML, and the expressions of scripts."""

from jmlanim.parse.reader import Reader

__all__ = ["Reader"]
