"""Contracts as graphs whose paths are behaviours."""
