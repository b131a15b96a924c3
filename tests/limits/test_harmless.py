"""Reading runs nothing, and writing loses nothing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from jmlanim.cli import main

ACCEPTANCE = Path(__file__).parents[1] / "acceptance"
EAGER = """class Eager {
    static final int X = run();
    static { run(); }
    static /*@ pure @*/ int run() { try { new java.io.File("ran").createNewFile(); } finally { return 1; } }
    //@ ensures \\result == X + run() && "__import__('os').mkdir('ran')".length() > 0;
    static int get() { return 2; }
}"""
SAMPLES = {
    "Eager.java": EAGER,
    "eager.anim": "load Eager.java\nEager.get()\nshow __import__('os').mkdir('ran')",
    "eager.tex": r"\immediate\write18{mkdir ran}\input{|mkdir ran}\begin{class}{C}\end{class}",
    "eager.csv": "A,Fee\n__import__('os').mkdir('ran'),=cmd|' /c mkdir ran'!A0",
}
# Ends the process at the first attempt to start a program, reach a network or compile the samples' text.
WATCHED = """
import os, sys
def watch(event, arguments):
    starts = event.startswith(("subprocess.", "os.system", "os.exec", "os.posix_spawn", "socket.connect"))
    if starts or event == "compile" and "mkdir('ran')" in str(arguments[0]):
        print(event, flush=True) or os._exit(99)
sys.addaudithook(watch)
from jmlanim.cli import main
print(*(main(command.split()) for command in sys.argv[1:]))"""


def test_reading_runs_no_code(examples):
    for name, text in SAMPLES.items():
        Path(name).write_text(text)
    commands = ["check Eager.java eager.tex eager.csv --constructors body", "run eager.anim"]
    done = subprocess.run([sys.executable, "-c", WATCHED, *commands], capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "0 2"), done.stderr
    assert not Path("ran").exists()


@pytest.fixture
def project(examples):
    Path("One.java").write_text("class One { //@ ensures \\result == 1 / x;\nstatic int get(int x) {} }")
    Path("one.anim").write_text("load One.java\nOne.get(1)")
    Path("one.tex").write_text(
        r"\begin{class}{One}\begin{state} n: \nat \end{state}\begin{init} n = 0 \end{init}"
        r"\begin{op}{Set} \Delta(n) \where n' = 1 \end{op}\end{class}"
    )
    shutil.copy(ACCEPTANCE / "tables" / "ages.csv", ".")
    Path("out").mkdir()


def contents():
    return {path: path.read_bytes() for path in Path("out").iterdir()}


WRITERS = [
    "export one.anim -o out",
    "generate One.java -o out",
    "generate one.tex -o out --criterion pc",
    "generate ages.csv -o out",
    "check One.java --scripts out",
    "check ages.csv --annotate out/marked.xlsx",
]


@pytest.mark.parametrize("command", WRITERS)
def test_only_force_replaces_a_file_of_the_user(project, capsys, command):
    status = main(command.split())
    written = contents()
    assert written and main(command.split()) == status != 2
    for path in written:
        path.write_text("my own work")
        before = contents()
        assert main(command.split()) == 2
        assert contents() == before and "--force" in capsys.readouterr().err
        assert main([*command.split(), "--force"]) == status
        assert path.read_bytes() != b"my own work"


@pytest.mark.parametrize("command", WRITERS)
def test_ctrl_c_leaves_no_half_written_file(project, monkeypatch, command):
    def open_and_write_half(path, mode="r", *rest, **options):
        if "w" not in mode:
            return open(path, mode, *rest, **options)
        with open(path, "wb") as file:
            file.write(b"half")
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "open", open_and_write_half)
    assert main(command.split()) == 130
    assert not os.listdir("out")


def test_a_table_of_the_user_is_kept_though_it_starts_like_ours(project):
    command = ["generate", "ages.csv", "-o", "out"]
    main(command)
    (table := Path("out/AgesCases.csv")).write_text("Rule,owner\n1,me\n")
    assert (main(command), table.read_text()) == (2, "Rule,owner\n1,me\n")
