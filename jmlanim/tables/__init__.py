"""Rule tables and PICT models: reading, checking, annotating and combining them. Knows nothing of JML."""
