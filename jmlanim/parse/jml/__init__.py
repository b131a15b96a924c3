"""JML text to syntax trees. Java expressions and statements are read here too, as a part of JML."""
