"""Object-Z in LaTeX, lowered to the same model as JML. docs/objectz.md says what is read and what it means.

Text to syntax: `symbols`, `tokens`, `phrases`, `document`, `inheritance`.
Z's mathematics as expressions: `logic`, `values`, `sets`, `relations`, `toolkit`, `storage`, `meaning`.
Classes: `definitions`, `state`, `changes`, `operations`, `classes`, `specification`, `scripting`.
Syntax to text: `printing`, `unfolding`, `boxes`.
"""
