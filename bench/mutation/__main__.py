"""Mutation testing on a seeded sample, in a scratch copy. Needs `fork`.

python bench/mutation FOLDER [TEST...]

The first run copies the package into FOLDER. Each run copies the tests anew, notes which of them reach each
mutant that is still alive, and tries the cheapest of those. A mutant is killed if a test that passes
without it fails, or takes ten times as long. Java's tests and those of the terminal UI are left out.
"""

import argparse
import ast
import gc
import json
import os
import random
import resource
import shutil
import signal
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol
from mutants import mutations, rewritten

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = {"solver": 140, "behaviors": 80, "animation": 180}
MOST_MEMORY = 4 << 30
DEADLOCK_SECONDS = 300


def freeze(folder, seed):
    """Copies the package with the sampled mutants switched into it, and lists them."""
    shutil.copytree(ROOT / "jmlanim", folder / "jmlanim", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(Path(__file__).with_name("switch.py"), folder)
    with (folder / "jmlanim" / "__init__.py").open("a", encoding="utf-8") as top:
        top.write("import builtins, switch\nbuiltins.switch = switch\n")
    listed = {}
    for package, size in SAMPLES.items():
        paths = sorted((folder / "jmlanim" / package).rglob("*.py"))
        trees = {path: ast.parse(path.read_bytes()) for path in paths}
        sites = [(path, *each) for path in paths for each in mutations(trees[path])]
        print(f"{package}: {size} of {len(sites)} mutants", flush=True)
        replacements = defaultdict(list)
        for number in sorted(random.Random(seed).sample(range(len(sites)), size)):
            path, node, change, make = sites[number]
            name = f"{package}-{number}"
            where = f"{path.relative_to(folder)}:{node.lineno}"
            listed[name] = {"change": f"{where}: {ast.unparse(node)[:100]} -> {change}", "killer": None}
            replacements[node].append(partial(make, name))
        for path in paths:
            path.write_text(rewritten(trees[path], replacements), encoding="utf-8")
    return listed


def cpu_seconds():
    return sum(os.times()[:4])


def passes(item):
    return not any(report.failed for report in runtestprotocol(item, log=False))


def in_a_fork(work):
    """The lines that `work` yields before it ends or dies. The fork starts with everything imported."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
            for line in work():
                os.write(writing, f"{json.dumps(line)}\n".encode())
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, encoding="utf-8") as pipe:
        lines = [json.loads(line) for line in pipe]
    os.waitpid(child, 0)
    return lines


class Trials:
    """A pytest plug-in that takes over once the tests are collected."""

    def __init__(self, mutants, save, seconds):
        self.mutants, self.save, self.seconds = mutants, save, seconds

    def pytest_runtestloop(self, session):
        import switch

        from jmlanim.solver import warm_up

        warm_up()
        gc.freeze()
        items = {item.nodeid: item for item in session.items}
        switch.NOTES.write_text("")
        costs = dict(in_a_fork(partial(self.measure, items, switch)))
        reached = defaultdict(set)
        for line in switch.NOTES.read_text(encoding="utf-8").splitlines():
            name, test = line.split("\t")
            reached[name] |= {test} & costs.keys()
        print(f"\n{len(costs)} of {len(items)} tests pass, in {sum(costs.values()):.0f} s", flush=True)
        for name, mutant in self.mutants.items():
            if not mutant["killer"]:
                tests = sorted(reached[name], key=lambda test: (costs[test], test))
                attack = partial(self.attack, name, [(items[test], costs[test]) for test in tests], switch)
                tried = in_a_fork(attack) if tests else []
                mutant["killer"] = tried[-1] if tried else None
                mutant["tried"] = f"{len(tried) // 2} of {len(tests)}"
                self.save()
        return True

    def measure(self, items, switch):
        for name, item in items.items():
            switch.noted.clear()
            start = cpu_seconds()
            if passes(item):
                yield name, cpu_seconds() - start

    def attack(self, name, tests, switch):
        """Yields a test's name as it starts, and None once it has passed."""
        switch.active = os.environ["MUTANT"] = name
        for item, cost in tests:
            if cpu_seconds() + cost > self.seconds:
                return
            yield item.nodeid
            limit = int(cpu_seconds() + 10 * cost + 3)
            resource.setrlimit(resource.RLIMIT_CPU, (limit, resource.RLIM_INFINITY))
            signal.alarm(DEADLOCK_SECONDS)
            if not passes(item):
                return
            yield None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tests", nargs="*", default=["tests"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=8, help="of CPU time for one mutant's tests")
    arguments = parser.parse_intermixed_args()
    folder = arguments.folder.resolve()
    verdicts = folder / "mutants.json"
    mutants = json.loads(verdicts.read_bytes()) if verdicts.exists() else freeze(folder, arguments.seed)

    def save():
        verdicts.write_text(json.dumps(mutants, indent=1))

    save()
    for name in ("tests", "specs", "docs"):
        shutil.copytree(ROOT / name, folder / name, dirs_exist_ok=True)
    shutil.copy(ROOT / "pyproject.toml", folder)
    os.chdir(folder)
    sys.path.insert(0, str(folder))
    os.environ["PYTHONPATH"] = str(folder)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    flags = ["-q", "--tb=no", "-m", "not java", "--ignore", "tests/tui", "--basetemp", "temporary"]
    pytest.main([*flags, *arguments.tests], [Trials(mutants, save, arguments.seconds)])
    for package, size in SAMPLES.items():
        alive = [each for name, each in mutants.items() if name.startswith(package) and not each["killer"]]
        print(*(f"  {each['change']}  ({each['tried']} tests tried)" for each in alive), sep="\n")
        print(f"{package}: {size - len(alive)} of {size} killed")


main()
