"""Checks the calls of a running Java program against a UML behaviour diagram."""
