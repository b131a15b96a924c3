"""The panes of the main screen. Each turns a part of the view into rows, and does nothing else."""
