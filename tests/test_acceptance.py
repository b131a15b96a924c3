"""Runs the installed `jmlanim` on each group in tests/acceptance, and on the examples in specs/.

A group is a folder, and holds any of:

- `.anim` scripts. Each must pass, and must fail at any `expect` that is replaced by its opposite.
- `cases.toml`: shell commands (`run`), each with its `exit` status and, as `holds`, a Python
  condition on the keys of the JSON that it prints.
- In the group `check`, Java files that list a method's findings in a `// check:` comment beside it.
"""

import json
import os
import re
import shutil
import subprocess
import sysconfig
import tomllib
from collections import Counter
from pathlib import Path

import pytest

GROUPS = Path(__file__).parent / "acceptance"
SPECS = Path(__file__).parent.parent / "specs"
SEARCH_PATH = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
STRING_OR_COMMENT = re.compile(r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|//.*""")
RUNS_JAVA = re.compile(r"--run\b|\bjmlanim (test|monitor)\b|(?<![.\w/])(javac?|mvn)\s")
SEVERITIES = {"underspecified": "note"} | dict.fromkeys(
    ["dead-case", "gap", "ignored-annotation", "overflow"], "warning"
)


def short_name(path):
    return f"{path.parent.name}/{path.name}"


def copy_of(group, tmp_path):
    return shutil.copytree(group, tmp_path / group.name)


def run(program, *arguments, cwd):
    return subprocess.run(
        [shutil.which(program, path=SEARCH_PATH), *arguments],
        cwd=cwd,
        env=os.environ | {"PATH": SEARCH_PATH},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=300,
    )


def printed_json(done):
    assert done.stdout.lstrip().startswith("{"), done.stdout + done.stderr
    return json.loads(done.stdout)


def assert_scripts_end(names, status, exit_status, folder):
    done = run("jmlanim", "run", "--format", "json", *names, cwd=folder)
    statuses = {script["path"]: script["status"] for script in printed_json(done)["scripts"]}
    assert statuses == dict.fromkeys(names, status), done.stdout + done.stderr
    assert done.returncode == exit_status, done.stderr


def contradiction(line):
    """A statement that has to fail where this `expect` passes. None for any other line."""
    statement = STRING_OR_COMMENT.sub(r"\1", line).strip().removesuffix(";")
    match statement.split(maxsplit=2):
        case ["expect", "valid"]:
            return "expect violated"
        case ["expect", "violated" | "broken"]:
            return "expect valid"
        case ["expect", "refused", call]:
            return call
        case ["expect", "possible", predicate]:
            return f"expect !({predicate})"
        case ["expect", *predicate]:
            return f"expect possible !({' '.join(predicate)})"
    return None


@pytest.mark.parametrize(
    "script", [*sorted(GROUPS.glob("*/*.anim")), *sorted(SPECS.rglob("*.anim"))], ids=short_name
)
def test_script_passes_and_its_opposites_fail(script, tmp_path):
    folder = copy_of(script.parent, tmp_path)
    assert_scripts_end([script.name], "passed", 0, folder)
    lines = script.read_text(encoding="utf-8").splitlines()
    opposites = []
    for number, line in enumerate(lines, 1):
        if opposite := contradiction(line):
            opposites.append(f"opposite_at_line_{number}.anim")
            (folder / opposites[-1]).write_text("\n".join([*lines[: number - 1], opposite]), encoding="utf-8")
    if opposites:
        assert_scripts_end(opposites, "failed", 1, folder)


def listed_commands():
    for listing in sorted(GROUPS.glob("*/cases.toml")):
        for case in tomllib.loads(listing.read_text(encoding="utf-8"))["case"]:
            marks = [pytest.mark.java] if RUNS_JAVA.search(case["run"]) else []
            yield pytest.param(listing.parent, case, id=f"{listing.parent.name}/{case['name']}", marks=marks)


@pytest.mark.skipif(not shutil.which("bash"), reason="the commands are written for bash")
@pytest.mark.parametrize(("group", "case"), list(listed_commands()))
def test_command(group, case, tmp_path):
    done = run("bash", "-c", case["run"], cwd=copy_of(group, tmp_path))
    assert done.returncode == case["exit"], done.stdout + done.stderr
    if "holds" in case:
        assert eval(f"({case['holds']}\n)", printed_json(done)), f"{case['holds']}\n{done.stdout}"


def announced_findings(source):
    for line in source.read_text(encoding="utf-8").splitlines():
        code, comment, codes = line.partition("// check:")
        if comment and (methods := re.findall(r"(\w+)\([^()]*\)", code)):
            for each in codes.replace(",", " ").split():
                yield methods[-1], each, SEVERITIES.get(each, "error")


@pytest.mark.parametrize("source", sorted(GROUPS.glob("check/*.java")), ids=short_name)
def test_check_finds_what_the_comments_announce(source, tmp_path):
    done = run("jmlanim", "check", "--format", "json", source.name, cwd=copy_of(source.parent, tmp_path))
    found = Counter(
        (each["method"], each["code"], each["severity"]) for each in printed_json(done)["findings"]
    )
    announced = Counter(announced_findings(source))
    assert not announced - found
    assert {severity for _, _, severity in found - announced} <= {"note"}, found - announced
    assert done.returncode == (1 if any(severity != "note" for _, _, severity in announced) else 0)


@pytest.mark.java
@pytest.mark.parametrize("example", sorted({path.parent for path in SPECS.rglob("*.java")}), ids=short_name)
def test_example_compiles(example, tmp_path):
    done = run("javac", "-d", tmp_path, *example.glob("*.java"), cwd=example)
    assert done.returncode == 0, done.stderr
