"""Example specifications and animations, installed as `jmlanim.examples`."""
