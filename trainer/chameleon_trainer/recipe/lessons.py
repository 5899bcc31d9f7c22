"""Scenes boiled down to a weighted table to learn from, and to the rows that could matter to a threshold.

Nearly all benign rows are easy. A rough pilot model finds the hard ones, which are all kept; the rest are sampled, and
weigh more to make up for it. The pilot sees only simulated traffic, so it tells a fold nothing about its
left-out groups.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from chameleon_sensor.features.catalogue import NAMES
from chameleon_sensor.features.extract import Extracted
from chameleon_sensor.incidents.clue import out_of_character
from chameleon_trainer.data.captures import Capture
from chameleon_trainer.data.folds import FOLDS
from chameleon_trainer.models.trees import Floats, Shape, Trees, grow
from chameleon_trainer.recipe.progress import watched
from chameleon_trainer.recipe.scene import FIRST_ATTACK_ROWS, Flags, Scene
from chameleon_trainer.recipe.stage import recorded_scenes, simulated_devices, simulated_scenes

View = Callable[[Extracted], Floats]

PILOT = Shape(trees=30, depth=6, rate=0.4)
SECOND_PILOT, SECOND_PILOT_ROWS = Shape(trees=50, depth=7, rate=0.4), 400_000
BENIGN_WEIGHT = 0.3  # of a row
ATTACK_WEIGHT = 8  # of a whole attack, most of it on its first rows
LASTING_WEIGHT = 0.3, 3.0  # of each later row that is kept, from the hundredth to the thousands
STUBBORN_FAILURES, STUBBORN_WEIGHT = 30, 3  # in a run at one endpoint, and what they add on a device with no past
HEAVY = 30  # a sampled benign row's weight, beyond which it grows only as its square root
MOST_OF_A_CLASS = {False: 50, True: 25}  # rows from one simulated scene, whose rows are much alike
SETTLED = 6 * 3600  # seconds of past
LEAST_SHARE = {False: 0.002, True: 0.08}  # of easy benign and of easy malicious rows, that is kept
SURELY_BENIGN = 0.08  # by the pilot
MOST_REHEARSED = 400  # rows of a harmless scene
REHEARSED_ATTACKS = 5  # one in so many
LOT = 250  # simulated devices in one job
_WEIGHED_BY = "known_seconds", "endpoint_failures"


@dataclass(frozen=True, eq=False)
class Lessons:
    features: Floats
    malicious: Flags
    weights: Floats
    scene: NDArray[np.int32]  # the number of each row's scene

    @property
    def tempered(self) -> Floats:
        """The classifier's weights. A row that stands for thousands would outweigh every attack near it, by luck."""
        return np.where(self.malicious, self.weights, np.minimum(self.weights, np.sqrt(HEAVY * self.weights)))

    def take(self, chosen: Flags | NDArray[np.intp]) -> Lessons:
        return Lessons(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def sample(self, most: int, rng: np.random.Generator) -> Lessons:
        """About `most` rows that weigh as much as all do."""
        share = min(1.0, most / len(self.weights))
        kept = self.take(rng.random(len(self.weights)) < share)
        return replace(kept, weights=kept.weights / np.float32(share))

    @staticmethod
    def join(parts: Sequence[Lessons]) -> Lessons:
        return Lessons(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Lessons)))


@dataclass(frozen=True, eq=False)
class Material:
    lessons: Lessons
    scenes: list[Scene]  # cut down; some have no rows left

    def of(self, scenes: Flags) -> Lessons:
        return self.lessons if scenes.all() else self.lessons.take(scenes[self.lessons.scene])

    def without(self, groups: Iterable[str]) -> Flags:
        """Which scenes owe nothing to these groups."""
        left_out = set(groups)
        return np.array([left_out.isdisjoint(scene.groups) for scene in self.scenes])

    def split(self, among: Flags, folds: Mapping[str, int], fold: int) -> tuple[Flags, Flags]:
        """The scenes that owe nothing to a fold, and those that owe nothing to any other."""
        # Runs of simulated scenes share a device, so they stay together.
        own = [{folds[group] for group in it.groups} or {number // 40 % FOLDS} for number, it in enumerate(self.scenes)]
        return among & np.array([fold not in each for each in own]), among & np.array([each == {fold} for each in own])


def _attack_weights(scene: Scene) -> NDArray[np.float64]:
    """An attack should be caught early, and be seen for as long as it is plain.

    On a device with little past, the first rows of an attack are like those of any new habit, so there it is going on
    that counts, above all where nothing answers: a healthy device backs off.
    """
    known, failures = (scene.extracted.features[scene.positive, NAMES.index(name)] for name in _WEIGHED_BY)
    rank, weights = scene.rank[scene.positive], np.zeros(len(scene.rank))
    if len(rank):
        youth = 1 - min(float(known[0]) / SETTLED, 1)
        early = np.minimum((rank + 1) / (1 + 40 * youth), 1) ** 2 / (1 + rank / 10)
        lasting = np.clip(rank / 500, *LASTING_WEIGHT) * scene.blatant * (rank >= FIRST_ATTACK_ROWS)
        weight = scene.weight * (1 + STUBBORN_WEIGHT * youth * (failures > STUBBORN_FAILURES))
        weights[scene.positive] = weight * (ATTACK_WEIGHT * early / (early.sum() + 3 + 12 * youth) + lasting)
    return weights


def _catalogue(extracted: Extracted) -> Floats:
    return extracted.features


def _lessons(scene: Scene, number: int, scores: Floats, rng: np.random.Generator, view: View = _catalogue) -> Lessons:
    positive = scene.positive
    weights = np.where(positive, _attack_weights(scene), BENIGN_WEIGHT)
    share = np.clip(15 * np.abs(positive - scores), np.where(positive, LEAST_SHARE[True], LEAST_SHARE[False]), 1)
    for malicious, rows in ((False, scene.negative), (True, positive)) if not scene.groups else ():
        share[rows] *= min(1, MOST_OF_A_CLASS[malicious] * (1 + len(share) / 5000) / max(share[rows].sum(), 1))
    kept = np.flatnonzero((positive | scene.negative) & (rng.random(len(share)) < share))
    weights = (weights / share)[kept].astype(np.float32)
    return Lessons(view(scene.extracted)[kept], positive[kept], weights, np.full(len(kept), number, np.int32))


def _pilot(seed: int, effort: float, rng: np.random.Generator) -> Trees:
    scenes = simulated_scenes(seed, simulated_devices(max(effort / 15, 0.01)))
    unsure = np.float32(0.003)  # keeps about a tenth of the benign rows, and all of the others
    parts = [_lessons(scene, 0, np.full(len(scene.rank), unsure), rng) for scene in scenes]
    lessons = Lessons.join(parts)
    return grow(lessons.features, lessons.malicious, lessons.weights, PILOT, seed=seed)


def _cut_down(scene: Scene, number: int, scores: Floats) -> Scene:
    if scene.attack:
        needed = scene.positive & (number % REHEARSED_ATTACKS == 0)
    else:
        needed = scores > SURELY_BENIGN
        odd = out_of_character(scene.extracted.features) & ~needed
        needed = (needed & (np.cumsum(needed) <= MOST_REHEARSED)) | (odd & (np.cumsum(odd) <= MOST_REHEARSED))
    return scene.take(np.flatnonzero(needed))


def _boil_down(stage: Callable[[], Iterable[Scene]], pilot: Trees, seed: list[int], view: View) -> Material:
    rng, parts, scenes = np.random.default_rng(seed), [], []
    for number, scene in enumerate(stage()):
        scores = pilot(scene.extracted.features) if len(scene.rank) else np.zeros(0, np.float32)
        parts.append(_lessons(scene, number, scores, rng, view))
        scenes.append(_cut_down(scene, number, scores))
    return Material(Lessons.join(parts), scenes)


def _thinned(material: Material, seed: int) -> Material:
    """A second, better pilot finds most of the simulated rows that the first one kept to be easy after all."""
    lessons, rng = material.lessons, np.random.default_rng(seed)
    simulated = np.array([not scene.groups for scene in material.scenes])[lessons.scene]
    some = lessons.take(simulated).sample(SECOND_PILOT_ROWS, rng)
    scores = grow(some.features, some.malicious, some.weights, SECOND_PILOT, seed=seed)(lessons.features)
    heft = np.sqrt(np.clip(lessons.weights / BENIGN_WEIGHT, 0.3, 30))
    share = np.where(simulated, np.clip(20 * np.abs(lessons.malicious - scores) * heft, 0.05, 1), 1)
    lessons = replace(lessons, weights=(lessons.weights / share).astype(np.float32))
    return replace(material, lessons=lessons.take(rng.random(len(share)) < share))


def gather(captures: Sequence[Capture], seed: int, effort: float = 1.0, view: View = _catalogue) -> Material:
    """Compute every feature, once. With a `view`, a study can add columns of its own to the lessons."""
    pilot, devices = _pilot(seed, effort, np.random.default_rng(seed)), simulated_devices(effort)
    stages = [partial(recorded_scenes, captures, seed, effort)] if captures else []
    stages += [partial(simulated_scenes, seed, devices[at : at + LOT]) for at in devices[::LOT]]
    jobs = (delayed(_boil_down)(stage, pilot, [seed, number], view) for number, stage in enumerate(stages))
    lots = Parallel(-1 if len(devices) > 2 * LOT else 1, return_as="generator", max_nbytes=None)(jobs)
    parts: list[Lessons] = []
    scenes: list[Scene] = []
    for lot in watched(lots, "Simulating and grafting", "lots"):
        parts.append(replace(lot.lessons, scene=lot.lessons.scene + len(scenes)))
        scenes += lot.scenes
    material = Material(Lessons.join(parts), scenes)
    parts.clear()
    return _thinned(material, seed)
