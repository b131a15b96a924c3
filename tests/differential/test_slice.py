"""A quick part of `bench/differential.py`, which replays any subject that fails here."""

import random

import pytest

from differential import exporting
from differential.harness import verdicts

SUBJECTS = {
    "check": 8,
    "compare": 4,
    "idioms": 4,
    "animation": 4,
    "explore": 4,
    "solver": 24,
    "interpreter": 12,
}


def assert_agreement(found):
    assert [f"{each.detail}\n{each.subject}" for each in found if each.status == "disagreed"] == []
    agreed = [each for each in found if each.status == "agreed"]
    assert len(agreed) > len(found) / 2
    assert len({each.topic for each in agreed}) > 2


@pytest.mark.parametrize("kind", SUBJECTS)
def test_jmlanim_agrees_with_brute_force(kind):
    found = [
        each._replace(detail=f"--kind {kind} --replay {number}: {each.detail}")
        for number in range(SUBJECTS[kind])
        for each in verdicts(kind, number)
    ]
    assert_agreement(found)


@pytest.mark.java
def test_exported_tests_agree_with_brute_force(tmp_path):
    assert_agreement(list(exporting.cases(random.Random(0), tmp_path, classes=8)))
