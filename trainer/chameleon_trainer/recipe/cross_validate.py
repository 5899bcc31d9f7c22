"""Runs the whole recipe once for each pair of a fold of clean groups and a fold of attack groups.

A graft has a host and an attack, so it needs a model that has seen neither. Features are computed once for all.
"""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from chameleon_trainer.data.captures import Capture
from chameleon_trainer.data.folds import deal
from chameleon_trainer.recipe.choose import Method
from chameleon_trainer.recipe.fit import Plan, fit
from chameleon_trainer.recipe.lessons import gather
from chameleon_trainer.recipe.pack import check_place, pack
from chameleon_trainer.recipe.progress import watched
from chameleon_trainer.recipe.train import provenance

ATTACK_FOLDS = 2
SEARCH_BUDGET = 4
SEARCH_ROWS = 100_000


@dataclass(frozen=True)
class Pairing:
    """Which bundle has not seen which groups. It depends on the captures alone."""

    clean: dict[str, int]
    attacking: dict[str, int]

    @classmethod
    def of(cls, captures: Sequence[Capture]) -> Pairing:
        return cls(deal(captures)[0], deal(captures, ATTACK_FOLDS)[1])

    @property
    def pairs(self) -> list[tuple[int, int]]:
        clean, attacking = (sorted(set(side.values())) or [0] for side in (self.clean, self.attacking))
        return list(product(clean, attacking))

    def left_out(self, pair: tuple[int, int]) -> list[str]:
        sides = zip((self.clean, self.attacking), pair, strict=True)
        return sorted(group for side, fold in sides for group in side if side[group] == fold)

    def blind_to(self, groups: Iterable[str]) -> tuple[int, int] | None:
        """None if the groups lie in two folds of one side, so that every bundle has seen one of them."""
        return next((pair for pair in self.pairs if set(groups) <= set(self.left_out(pair))), None)


def folder_of(pair: tuple[int, int]) -> str:
    return "fold-{}-{}".format(*pair)


def train_folds(captures: Sequence[Capture], out: Path, *, seed: int, select: Method, effort: float) -> Pairing:
    pairing, (clean, attacking) = Pairing.of(captures), deal(captures)
    for pair in pairing.pairs:
        check_place(out / folder_of(pair))
    material = gather(captures, seed, effort)
    plan = Plan(seed, select, SEARCH_BUDGET, SEARCH_ROWS, judged=1, threads=1)

    def train(pair: tuple[int, int]) -> None:
        left_out = pairing.left_out(pair)
        seen = [capture for capture in captures if capture.group not in left_out]
        fitted = fit(material, material.without(left_out), clean | attacking, plan)
        pack(fitted, out / folder_of(pair), provenance(seen, plan, effort) | {"left_out": left_out})

    with ThreadPoolExecutor(2) as pool:
        jobs = [pool.submit(train, pair) for pair in pairing.pairs]
        for job in watched(jobs, f"Running the recipe for {len(jobs)} folds", "folds"):
            job.result()
    return pairing
