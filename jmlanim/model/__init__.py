"""The typed, resolved specification, and a plain interpreter of it."""
