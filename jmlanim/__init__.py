"""Run a JML specification before any code exists."""
