"""Which tests to write: boundary values and their combinations."""
