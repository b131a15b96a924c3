"""Holding a trace against an automaton."""
