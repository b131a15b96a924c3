"""Random animations of random classes: every answer must be the one that listing all instances gives."""

import os
import random

import pytest
from random_contracts import CELLS, VALUES, Box, predicate, within

from jmlanim import Animation, Failed

NAMES = ("p", "q")
FIELDS = [f"{name}.{cell}" for name in NAMES for cell in CELLS]
FIRST_SEED = int(os.environ.get("JMLANIM_FIRST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("JMLANIM_SEEDS", "12")))


class Twin:
    """An animation beside the set of its instances, each a heap and the open values."""

    def __init__(self, rng, folder):
        self.rng, self.box = rng, Box.random(rng)
        (folder / "Box.java").write_text(self.box.text)
        self.animation = Animation(folder / "Box.java", timeout=60)
        self.animation.do("p = new Box(?first)\nq = new Box(0)\nint named = ?n")
        self.animation.do(f"assume {within('first')} && {within('n')}")
        self.opens = ["first", "n"]
        self.instances = {((first, *[0] * 7), (first, n)) for first in VALUES for n in VALUES}
        self.earlier = []

    def step(self, statement, instances):
        if not instances:
            with pytest.raises(Failed):
                self.animation.do(statement)
            return False
        self.animation.do(statement)
        self.earlier.append(self.instances)
        self.instances = instances
        return True

    def leaves(self, instance):
        return dict(zip([*FIELDS, *self.opens], [*instance[0], *instance[1]], strict=True))

    def call(self):
        # Most random calls are refused, and a refusal leads nowhere new.
        candidates = [self.random_call() for _ in range(self.rng.choice([1, 12, 12, 12]))]
        text, results = next((c for c in candidates if any(heaps for _, heaps in c[1])), candidates[0])
        if self.step(text, {(heap, opens) for opens, heaps in results for heap in heaps}):
            broken = any(heaps and not any(map(self.box.keeps, heaps)) for _, heaps in results)
            assert self.animation.holds("broken") == broken

    def random_call(self):
        """Its text, and for each instance the open values and the heaps that it can leave."""
        rng, box = self.rng, self.box
        method, this, other, throws = rng.randrange(3), rng.randrange(2), rng.randrange(2), rng.random() < 0.2
        argument = rng.choice([*self.opens, str(rng.choice(VALUES))])
        inputs = [(each, int(self.leaves(each).get(argument, argument))) for each in self.instances]
        results = [
            (opens, list(box.outcomes(method, heap, this, n, other, throws))) for (heap, opens), n in inputs
        ]
        return f"{NAMES[this]}.m{method}({argument}, {NAMES[other]}){' throws Error' * throws}", results

    def assume(self):
        claim = predicate(self.rng, [*FIELDS, *self.opens * 4])
        self.step(f"assume {claim.text}", {each for each in self.instances if claim.holds(self.leaves(each))})

    def instantiate(self):
        name, extreme = self.rng.choice([*FIELDS, *self.opens * 4]), self.rng.choice([min, max])
        value = extreme(self.leaves(each)[name] for each in self.instances)
        kept = {each for each in self.instances if self.leaves(each)[name] == value}
        self.step(f"instantiate {name} = {extreme.__name__}", kept)

    def back(self):
        if self.earlier:
            self.animation.do("back")
            self.instances = self.earlier.pop()

    def compare(self):
        instances = [self.leaves(each) for each in self.instances]
        claim = predicate(self.rng, [*FIELDS, *self.opens])
        assert self.animation.holds(claim.text) == all(map(claim.holds, instances)), claim.text
        assert self.animation.holds(f"possible {claim.text}") == any(map(claim.holds, instances)), claim.text
        assert self.animation.holds("valid") == all(self.box.keeps(heap) for heap, _ in self.instances)
        name = self.rng.choice([*FIELDS, *self.opens])
        assert _listed(self.animation.show(name)) == {each[name] for each in instances}, name


def _listed(shown):
    """The values in `x in -1 | 1..2  (= n)`."""
    ranges = shown.split("  (")[0].split(" ", 2)[2].split(" | ")
    ends = [[int(end) for end in each.split("..")] for each in ranges]
    return {value for each in ends for value in range(each[0], each[-1] + 1)}


@pytest.mark.parametrize("seed", SEEDS)
def test_animation_has_the_instances_that_brute_force_lists(seed, tmp_path):
    rng = random.Random(seed)
    twin = Twin(rng, tmp_path)
    for _ in range(7):
        rng.choice([*[twin.call] * 9, twin.assume, twin.instantiate, twin.back])()
        twin.compare()
    twin.animation.save(tmp_path / "saved.anim")
    twin.animation = Animation.open(tmp_path / "saved.anim")
    twin.compare()
