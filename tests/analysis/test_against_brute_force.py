"""`check`, `compare` and `explore` on random small contracts, against listing every input and outcome."""

import os
import random
from itertools import combinations, product

import pytest
from random_contracts import VALUES
from small_contracts import UNDEFINED, Pair, truth

from jmlanim.analysis.check.program import check_class
from jmlanim.analysis.compare import compare
from jmlanim.analysis.explore import Explorer, Found, NotFound, read_goal
from jmlanim.analysis.explore.dead_ends import nearest_dead_end
from jmlanim.analysis.explore.violations import nearest_violation
from jmlanim.analysis.findings import is_defect
from jmlanim.animation.engine import Engine
from jmlanim.animation.state import State
from jmlanim.model.options import Options

FIRST_SEED = int(os.environ.get("JMLANIM_FIRST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("JMLANIM_SEEDS", "12")))
DEPTH = 3


def loaded(pair, folder):
    folder.mkdir(exist_ok=True)
    (folder / "Pair.java").write_text(pair.text)
    return Engine.load([folder], Options(timeout=60))


def codes_at(pair, method, given):
    """The codes that one input witnesses."""
    cases, applying = pair.methods[method], pair.applying(method, given)
    if any(truth(each.requires, given) is UNDEFINED for each in cases):
        return {"undefined"}
    if not applying:
        return {"gap"} if len(cases) > 1 else set()
    if pair.outcomes(method, given):
        return set() if pair.kept(method, given) else {"breaks-invariant"}
    alone = [each.outcomes(given) for each in applying]
    clash = any(one and other and not one & other for one, other in combinations(alone, 2))
    return {"overlap"} if clash and all(alone) else {"overlap", "no-outcome"} if clash else {"no-outcome"}


@pytest.mark.parametrize("seed", SEEDS)
def test_findings(seed, tmp_path):
    pair = Pair.random(random.Random(seed), divisions=True)
    engine = loaded(pair, tmp_path)
    results = {each.name: each for each in check_class(engine, engine.program.requested[0])}
    for method, cases in enumerate(pair.methods):
        result = results[f"m{method}"]
        expected = {code for given in pair.inputs for code in codes_at(pair, method, given)}
        if any(all(truth(case.requires, given) is False for given in pair.inputs) for case in cases):
            expected.add("dead-case")
        if len({case.requires.text for case in cases}) == 1:
            expected.discard("gap")
        defects = [each for each in result.findings if is_defect(each)]
        assert ({each.code for each in defects}, result.doubts) == (expected, ()), pair.text
        for finding in (each for each in defects if each.code != "dead-case"):
            shown = {name.removeprefix("this."): value for name, value in finding.witness.items()}
            fitting = [each for each in pair.inputs if all(shown.get(k, v) == v for k, v in each.items())]
            assert any(finding.code in codes_at(pair, method, each) for each in fitting), finding


def refines(new, old, method):
    outcomes = [(new.kept(method, given), old.kept(method, given)) for given in old.inputs]
    return all(before is None or (after is not None and after <= before) for after, before in outcomes)


@pytest.mark.parametrize("seed", SEEDS)
def test_verdicts(seed, tmp_path):
    old = Pair.random(rng := random.Random(seed))
    new = old.mutated(rng)
    found = compare(loaded(old, tmp_path / "old"), loaded(new, tmp_path / "new"))
    verdicts = {each.name: each.verdict for each in found}
    for method in range(len(old.methods)):
        words = [["incomparable", "weaker"], ["stronger", "equivalent"]]
        assert verdicts[f"m{method}"] == words[refines(new, old, method)][refines(old, new, method)]


def distances(pair):
    found = {(0, 0): 0}
    for depth in range(DEPTH):
        for (x, y), method, n in product([s for s in found if found[s] == depth], range(3), VALUES):
            for _, *later in pair.kept(method, {"x": x, "y": y, "n": n}) or ():
                found.setdefault(tuple(later), depth + 1)
    return found


def calls_of(outcome):
    assert isinstance(outcome, Found | NotFound), outcome
    return outcome.calls if isinstance(outcome, Found) else None


@pytest.mark.parametrize("seed", SEEDS)
def test_shortest_sequences(seed, tmp_path):
    pair = Pair.random(rng := random.Random(seed))
    engine, reached = loaded(pair, tmp_path), distances(pair)
    decl = engine.program.requested[0]
    explorer = Explorer(engine, decl)
    for x, y in [max(reached, key=reached.get), rng.choices(VALUES, k=2)]:
        goal = read_goal(State.initial(engine), decl, f"x == {x} && y == {y}")
        assert calls_of(explorer.reach(goal, DEPTH)) == reached.get((x, y)), pair.text

    def calls(x, y):
        return [(method, {"x": x, "y": y, "n": n}) for method in range(3) for n in VALUES]

    breaking = (
        depth + 1
        for state, depth in reached.items()
        if depth < DEPTH and any(pair.outcomes(*each) and not pair.kept(*each) for each in calls(*state))
    )
    assert calls_of(nearest_violation(engine, decl, DEPTH)) == min(breaking, default=None), pair.text

    def nearest_without(way):
        stuck = (depth for state, depth in reached.items() if not any(way(*each) for each in calls(*state)))
        return min(stuck, default=DEPTH + 1)

    # A call whose cases contradict each other may count as a way on, or not.
    found = calls_of(nearest_dead_end(engine, decl, DEPTH))
    assert (
        nearest_without(pair.outcomes)
        <= (DEPTH + 1 if found is None else found)
        <= nearest_without(pair.applying)
    )
