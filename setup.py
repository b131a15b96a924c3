"""Ships `specs/` as `jmlanim.examples`. pyproject.toml can find packages or map one, but not both."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["jmlanim*"]), "jmlanim.examples"],
    package_dir={"jmlanim.examples": "specs"},
)
