"""Random specifications, each with a plain Python meaning that shares no code with jmlanim.

`harness.KINDS` lists the comparisons between the two, and `bench/differential.py` runs them at length.
"""
