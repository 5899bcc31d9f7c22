"""From material to models: selection, the trees, the autoencoder, thresholds and the screen."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np

from chameleon_sensor.features.catalogue import NAMES
from chameleon_sensor.pipeline import Scores
from chameleon_trainer.data.folds import FOLDS
from chameleon_trainer.models.autoencoder import Autoencoder, Design, train_autoencoder
from chameleon_trainer.models.lineage import Ancestor, margins
from chameleon_trainer.models.trees import EVERY_COLUMN, Floats, Shape, Trees, grow
from chameleon_trainer.recipe.calibrate import Calibration, Rehearsal, calibrate
from chameleon_trainer.recipe.choose import Choice, Method, choose, corrective_columns
from chameleon_trainer.recipe.lessons import Lessons, Material
from chameleon_trainer.recipe.progress import tell
from chameleon_trainer.recipe.scene import Flags
from chameleon_trainer.recipe.screen import Sifter, imitate

AUTOENCODER = Design(widths=(24, 4, 24), epochs=12, batch=512, scaling="standard")
AUTOENCODER_ROWS = 120_000
CORRECTION = Shape(trees=40, depth=5, rate=0.3, sampled=0.7, monotone=False, pruning=8)


@dataclass(frozen=True)
class Plan:
    seed: int = 0
    method: Method = "pso"
    budget: int = 10  # candidates that the swarm may try
    search_rows: int = 160_000  # that each is trained on
    judged: int = FOLDS  # how many folds are scored by trees that did not see them, to set the thresholds
    ancestor: Ancestor | None = None
    threads: int = 2


@dataclass(frozen=True, eq=False)
class Fitted:
    choice: Choice | None  # None if the shape and the features are an ancestor's
    trees: Trees
    autoencoder: Autoencoder
    unusual_columns: tuple[int, ...]
    sifter: Sifter
    calibration: Calibration
    usual: dict[str, float]
    lessons: Lessons


def benign_rows(lessons: Lessons, rng: np.random.Generator) -> Floats:
    """A sample in the proportions of the logs."""
    benign = np.flatnonzero(~lessons.malicious)
    odds = lessons.weights[benign].astype(float)
    chosen = rng.choice(benign, min(AUTOENCODER_ROWS, 2 * len(benign)), p=odds / odds.sum())
    return lessons.features.take(chosen, axis=0)


def _grow(lessons: Lessons, shape: Shape, columns: tuple[int, ...], plan: Plan) -> Trees:
    margin = margins(plan.ancestor, lessons.features)
    return grow(lessons.features, lessons.malicious, lessons.tempered, shape, columns, seed=plan.seed, margin=margin)


def rehearse(
    material: Material, among: Flags, malicious: Callable[[Floats], Floats], anomaly: Callable[[Floats], Floats]
) -> list[Rehearsal]:
    scenes = [material.scenes[number] for number in np.flatnonzero(among)]
    features = np.concatenate([scene.extracted.features for scene in scenes])
    cuts = np.cumsum([len(scene.rank) for scene in scenes])[:-1]
    parts = zip(scenes, np.split(malicious(features), cuts), np.split(anomaly(features), cuts), strict=True)
    return [Rehearsal(scene, Scores(scene.extracted, *scores)) for scene, *scores in parts]


def fit(material: Material, among: Flags, folds: Mapping[str, int], plan: Plan) -> Fitted:
    """Run the whole recipe on some of the scenes. Nothing of the others has any say."""
    rng, lessons, ancestor = np.random.default_rng(plan.seed), material.of(among), plan.ancestor
    splits = [material.split(among, folds, fold) for fold in range(plan.judged)]
    if ancestor:
        choice, shape = None, CORRECTION
        columns = corrective_columns(ancestor.columns, _grow(lessons, shape, EVERY_COLUMN, plan))
        unusual = tuple(map(NAMES.index, ancestor.manifest.autoencoder.features))
    else:
        training, left_out = (material.of(scenes) for scenes in splits[0])
        choice = choose(training.sample(plan.search_rows, rng), left_out, plan.method, plan.seed, plan.budget)
        shape, columns = choice.shape, choice.columns
        unusual = choice.strongest
        del training, left_out

    tell(f"Growing {shape.trees} trees of depth {shape.depth} on {len(columns)} features, and again for each fold")
    with ThreadPoolExecutor(plan.threads) as pool:
        parts = [among, *(training for training, _ in splits)]
        trees, *judges = pool.map(lambda scenes: _grow(material.of(scenes), shape, columns, plan), parts)

    tell("Training the autoencoder")
    benign = benign_rows(lessons, rng)
    autoencoder = train_autoencoder(benign.take(unusual, axis=1), AUTOENCODER, plan.seed)

    def malicious(model: Trees, features: Floats) -> Floats:
        return model(features, margins(ancestor, features))

    def anomaly(features: Floats) -> Floats:
        return autoencoder.score(features.take(unusual, axis=1))

    tell("Setting thresholds on left-out groups")
    rehearsals = [
        rehearsal
        for judge, (_, left_out) in zip(judges, splits, strict=True)
        for rehearsal in rehearse(material, left_out, partial(malicious, judge), anomaly)
    ]
    calibration = calibrate(rehearsals, ancestor.manifest.thresholds if ancestor else None)
    recorded = np.array([scene.attack == "recorded" for scene in material.scenes])[lessons.scene]
    scores = malicious(trees, lessons.features)
    sifter = imitate(lessons, scores, recorded, calibration.thresholds.malicious, plan.seed)
    usual = {name: float(f"{value:.4g}") for name, value in zip(NAMES, np.median(benign, axis=0), strict=True)}
    return Fitted(choice, trees, autoencoder, unusual, sifter, calibration, usual, lessons)
