"""The examples in docs/scripts.md run as they stand."""

import re
from pathlib import Path

from jmlanim import Animation

PAGE = (Path(__file__).parents[2] / "docs" / "scripts.md").read_text(encoding="utf-8")


def block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_the_script(examples):
    Path("page.anim").write_text(block("anim"), encoding="utf-8")
    assert Animation.open("page.anim").show("amount") == "amount = 1"


def test_the_python_program(examples):
    exec(block("python"), {})
    assert Animation.open("purse.anim").holds("opening >= 100")
