"""Labels streams of connections from every source, in the order of their rank."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from chameleon_sensor.features.extract import Extracted, Extractor
from chameleon_sensor.read.block import Label, Rows
from chameleon_trainer.feed.catalogue import Folder
from chameleon_trainer.feed.dataset import Flags
from chameleon_trainer.feed.ensemble import Ensemble, Matrix, Score
from chameleon_trainer.feed.novelty import Novelty, unfamiliar
from chameleon_trainer.feed.ranking import Labels, Source
from chameleon_trainer.recipe.scene import Scene
from chameleon_trainer.recipe.stage import simulated_devices, simulated_scenes

SIMULATION = 0.03  # of a full training run's
LEAST_SIMULATION = 0.008
SIMULATED_ROWS = 30  # of each class, from each attack
RECORDED_ROWS = 500  # of each class, from each site: a huge scan must not outvote a slow beacon
MOST_ROWS = 20_000  # of each class in a sample
UNFAMILIAR = (
    "too many devices are unlike any benign data, so the folder labels nothing; add benign captures of this site"
)


class Sample:
    """Labelled rows, a limited number from each source."""

    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._sides: tuple[list[Matrix], list[Matrix]] = [], []

    def __bool__(self) -> bool:
        return any(self._sides)

    def add(self, seen: Extracted, negative: Flags, positive: Flags, most: int) -> None:
        for side, among in zip(self._sides, (negative, positive), strict=True):
            if len(places := np.flatnonzero(among & seen.outbound)):
                side.append(seen.features[self._rng.permutation(places)[:most]])

    def arrays(self) -> tuple[Matrix, Flags]:
        sides = [self._rng.permutation(np.concatenate(side))[:MOST_ROWS] for side in self._sides if side]
        truths = [truth for truth, side in zip((False, True), self._sides, strict=True) if side]
        return np.concatenate(sides), np.repeat(truths, [len(side) for side in sides])


class Labeller:
    """Show it the benign data with `know`, the rest of the training data with `study`, and then ask for labels.

    The ensemble studies only labels of a higher rank than its own, and is trained when it is first needed.
    """

    def __init__(self, seed: int, effort: float, say: Callable[[str], None]) -> None:
        self._seed, self._say = seed, say
        self._devices = simulated_devices(max(SIMULATION * effort, LEAST_SIMULATION))
        self._novelty = Novelty()
        self.warnings: dict[str, str] = {}  # by site
        self._recorded, self._left_out = Sample(seed), Sample(seed)

    def know(self, rows: Rows, folder: Folder) -> None:
        benign = rows["label"] != Label.MALICIOUS if folder == "benign" else rows["label"] == Label.BENIGN
        if benign.any():
            self._novelty.learn(Extractor().extract(rows), benign, real=True)

    def rank(self, seen: Extracted, folder: Folder, hits: Flags, site: str) -> Labels:
        """The labels that need no ensemble."""
        labels = Labels.from_column(seen.rows["label"])
        if folder == "benign":
            labels.offer(labels.open, Label.BENIGN, Source.FOLDER)
        if folder == "malicious" and labels.open.any():
            self._simulated  # noqa: B018  (its benign rows are part of what is known)
            strange = self._novelty.strange(seen)
            if unfamiliar(seen, strange):
                self.warnings[site] = UNFAMILIAR
            else:
                labels.offer(strange, Label.MALICIOUS, Source.FOLDER)
        labels.offer(hits, Label.MALICIOUS, Source.INTEL)
        return labels

    def study(self, seen: Extracted, labels: Labels, among: Flags | bool = True, *, left_out: bool = False) -> None:
        """Learn from these rows; or, if they are `left_out`, keep them for the scores."""
        negative, positive = ((labels.trusted == label) & among for label in (Label.BENIGN, Label.MALICIOUS))
        (self._left_out if left_out else self._recorded).add(seen, negative, positive, RECORDED_ROWS)

    def complete(self, seen: Extracted, labels: Labels) -> None:
        """Add the ensemble's positives."""
        if (asked := labels.open & seen.outbound).any():
            asked[asked] = self._ensemble.sure(seen.features[asked])
            labels.offer(asked, Label.MALICIOUS, Source.ENSEMBLE)

    def probability(self, seen: Extracted, labels: Labels) -> Matrix:
        """The ensemble's, for the rows that were left to it; NaN for the others."""
        probability = np.full(len(seen.rows), np.nan, np.float32)
        if (asked := (labels.trusted == Label.NONE) & seen.outbound).any():
            probability[asked] = self._ensemble.probability(seen.features[asked])
        return probability

    @property
    def trained(self) -> bool:
        return "_ensemble" in vars(self)

    def scores(self) -> dict[str, list[Score]]:
        samples = {"left-out captures": self._left_out, "left-out simulated devices": Sample(self._seed)}
        _add_scenes(samples["left-out simulated devices"], simulated_scenes(self._seed + 1, self._devices[::3]))
        return {name: self._ensemble.scores(*sample.arrays()) for name, sample in samples.items() if sample}

    @cached_property
    def _simulated(self) -> Sample:
        sample = Sample(self._seed)
        for scene in simulated_scenes(self._seed, self._devices):
            self._novelty.learn(scene.extracted, scene.negative, real=False)
            _add_scenes(sample, [scene])
        return sample

    @cached_property
    def _ensemble(self) -> Ensemble:
        features, truth = zip(*(sample.arrays() for sample in (self._simulated, self._recorded) if sample), strict=True)
        self._say(f"Training the labeller's six models on {sum(map(len, truth)):,} connections")
        return Ensemble(np.concatenate(features), np.concatenate(truth), self._seed)


def _add_scenes(sample: Sample, scenes: Iterable[Scene]) -> None:
    for scene in scenes:
        sample.add(
            scene.extracted, scene.negative, scene.positive, SIMULATED_ROWS if scene.attack else 4 * SIMULATED_ROWS
        )
