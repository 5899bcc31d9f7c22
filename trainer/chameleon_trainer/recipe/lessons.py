"""Scenes boiled down to a weighted table to learn from, and to the rows that could matter to a threshold.

Nearly all benign rows are easy. A rough pilot model finds the hard ones, which are all kept; the rest are sampled, and
weigh more to make up for it. The pilot sees only simulated traffic, so it tells a fold nothing about its left-out groups.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from chameleon_sensor.incidents.clue import out_of_character
from chameleon_trainer.data.captures import Capture
from chameleon_trainer.data.folds import FOLDS
from chameleon_trainer.models.trees import Floats, Shape, Trees, grow
from chameleon_trainer.recipe.progress import watched
from chameleon_trainer.recipe.scene import Flags, Scene
from chameleon_trainer.recipe.stage import recorded_scenes, simulated_scenes

PILOT = Shape(trees=30, depth=6, rate=0.4)
BENIGN_WEIGHT = 0.3  # of a row
ATTACK_WEIGHT = 8  # of a whole attack, most of it on its first rows
LEAST_SHARE = {False: 0.012, True: 0.12}  # of easy benign and of easy malicious rows, that is kept
SURELY_BENIGN = 0.002  # by the pilot
REHEARSED_ATTACKS = 5  # one in so many


@dataclass(frozen=True, eq=False)
class Lessons:
    features: Floats
    malicious: Flags
    weights: Floats
    scene: NDArray[np.int32]  # the number of each row's scene

    def take(self, chosen: Flags | NDArray[np.intp]) -> "Lessons":
        return Lessons(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def sample(self, most: int, rng: np.random.Generator) -> "Lessons":
        """About `most` rows that weigh as much as all do."""
        share = min(1.0, most / len(self.weights))
        kept = self.take(rng.random(len(self.weights)) < share)
        return replace(kept, weights=kept.weights / np.float32(share))

    @staticmethod
    def join(parts: Sequence["Lessons"]) -> "Lessons":
        return Lessons(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Lessons)))


@dataclass(frozen=True, eq=False)
class Material:
    lessons: Lessons
    scenes: list[Scene]  # cut down; some have no rows left

    def of(self, scenes: Flags) -> Lessons:
        return self.lessons.take(scenes[self.lessons.scene])

    def without(self, groups: Iterable[str]) -> Flags:
        """Which scenes owe nothing to these groups."""
        left_out = set(groups)
        return np.array([left_out.isdisjoint(scene.groups) for scene in self.scenes])

    def split(self, among: Flags, folds: Mapping[str, int], fold: int) -> tuple[Flags, Flags]:
        """The scenes that owe nothing to a fold, and those that owe nothing to any other."""
        # Runs of simulated scenes share a device, so they stay together.
        own = [{folds[group] for group in it.groups} or {number // 40 % FOLDS} for number, it in enumerate(self.scenes)]
        return among & np.array([fold not in each for each in own]), among & np.array([each == {fold} for each in own])


def _lessons(scene: Scene, number: int, scores: Floats, rng: np.random.Generator) -> Lessons:
    positive = scene.positive
    early = positive / (1 + scene.rank / 10)
    weights = np.where(positive, early * scene.weight * ATTACK_WEIGHT / (early.sum() + 3), BENIGN_WEIGHT)
    share = np.clip(30 * np.abs(positive - scores), np.where(positive, LEAST_SHARE[True], LEAST_SHARE[False]), 1)
    kept = np.flatnonzero((positive | scene.negative) & (rng.random(len(share)) < share))
    weights = (weights / share)[kept].astype(np.float32)
    return Lessons(scene.extracted.features[kept], positive[kept], weights, np.full(len(kept), number, np.int32))


def _pilot(seed: int, effort: float, rng: np.random.Generator) -> Trees:
    scenes = simulated_scenes(seed, max(effort / 6, 0.03))
    unsure = np.float32(0.003)  # keeps about a tenth of the benign rows, and all of the others
    parts = [_lessons(scene, 0, np.full(len(scene.rank), unsure), rng) for scene in scenes]
    lessons = Lessons.join(parts)
    return grow(lessons.features, lessons.malicious, lessons.weights, PILOT, seed=seed)


def _cut_down(scene: Scene, number: int, scores: Floats) -> Scene:
    if scene.attack:
        needed = scene.positive & (number % REHEARSED_ATTACKS == 0)
    else:
        needed = (scores > SURELY_BENIGN) | out_of_character(scene.extracted.features)
    return scene.take(np.flatnonzero(needed))


def gather(captures: Sequence[Capture], seed: int, effort: float = 1.0) -> Material:
    """Compute every feature, once."""
    rng = np.random.default_rng(seed)
    pilot = _pilot(seed, effort, rng)
    parts, scenes = [], []
    staged = chain(simulated_scenes(seed, effort), recorded_scenes(captures, seed, effort))
    for number, scene in enumerate(watched(staged, "Simulating and grafting", "logs")):
        scores = pilot(scene.extracted.features) if len(scene.rank) else np.zeros(0, np.float32)
        parts.append(_lessons(scene, number, scores, rng))
        scenes.append(_cut_down(scene, number, scores))
    return Material(Lessons.join(parts), scenes)
