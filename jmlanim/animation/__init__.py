"""Symbolic states, the steps between them, and the script language."""
