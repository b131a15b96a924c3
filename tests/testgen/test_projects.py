"""`jmlanim test` on a project in Maven's layout."""

import json
import shutil
from pathlib import Path

import pytest

from jmlanim.cli import main

COUNTER = """package shop;
public class Counter {
    /*@ spec_public @*/ private int count;
    //@ ensures count == 0;
    public Counter() {}
    //@ requires count < 2; assignable count; ensures count == \\old(count) + 1;
    public void up() { count %s; }
}"""


@pytest.mark.java
def test_a_project_that_holds_generated_tests_and_build_output_is_tested_again(tmp_path, monkeypatch, capsys):
    def tested(*flags):
        status = main(["test", ".", "--format", "json", *flags])
        return status, json.loads(capsys.readouterr().out)

    monkeypatch.chdir(tmp_path)
    Path("pom.xml").write_text("<project/>")
    source = Path("src/main/java/shop/Counter.java")
    source.parent.mkdir(parents=True)
    source.write_text(COUNTER % "++")
    status, first = tested("-o", "src/test/java")
    assert status == 0 and first["tests"] > 0

    shutil.copytree("src/main/java", "target/sources")
    source.write_text(COUNTER % "= 1")
    status, second = tested()
    assert (status, second["tests"]) == (1, first["tests"])
