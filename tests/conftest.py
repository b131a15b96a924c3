import os
import shutil

import pytest


def pytest_configure(config):
    config.addinivalue_line("markers", "java: needs a JDK")


def pytest_runtest_setup(item):
    if item.get_closest_marker("java") and not shutil.which("javac") and not os.environ.get("CI"):
        pytest.skip("needs a JDK: javac is not on PATH")
