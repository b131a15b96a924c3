"""Questions about a whole specification: its defects, its reachable states, and how two versions differ."""
