"""Java files to declarations, with the JML that belongs to each."""
