"""What diagrams mean: state machines and scenarios, each as an automaton over calls."""
