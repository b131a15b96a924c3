"""Terms, constraint stores and the back ends that decide them. Knows nothing of JML."""
