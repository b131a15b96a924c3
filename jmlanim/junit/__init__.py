"""Concrete call sequences and contracts as JUnit tests; compiling and running them."""
