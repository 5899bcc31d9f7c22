"""What each part of the recipe adds: python benchmarks/parts.py CAPTURES

Every variant is trained and calibrated on the same simulated traffic, so all the recorded captures are left out.
"""

import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from chameleon_sensor.features.catalogue import NAMES
from chameleon_sensor.features.extract import Extractor
from chameleon_sensor.pipeline import Scores
from chameleon_trainer.data.captures import load_captures
from chameleon_trainer.judge.cases import real_cases, staged_cases
from chameleon_trainer.judge.measures import summarise
from chameleon_trainer.judge.replay import judge
from chameleon_trainer.models.autoencoder import train_autoencoder
from chameleon_trainer.models.trees import EVERY_COLUMN, grow
from chameleon_trainer.recipe.calibrate import Rehearsal, calibrate
from chameleon_trainer.recipe.choose import best_f1, choose
from chameleon_trainer.recipe.cross_validate import SEARCH_BUDGET
from chameleon_trainer.recipe.fit import AUTOENCODER, Plan, benign_rows
from chameleon_trainer.recipe.lessons import gather

PAPERS_FOUR = tuple(range(len(NAMES), len(NAMES) + 4))
WITHHELD = "scan", "brute-force", "command-and-control", "flood", "exfiltration"
QUIET_HOSTS = "lock", "hub"  # in a recorded host's name


def widened(extracted):
    """The catalogue, and the paper's `ts`, source port, `history` and `resp_ip_bytes`."""
    rows = extracted.rows
    kinds, which = np.unique(rows["history"], return_inverse=True)
    history = np.array([zlib.crc32(kind) % 9973 for kind in kinds.tolist()])[which]
    return np.column_stack([extracted.features, rows["ts"], rows["orig_p"], history, rows["resp_ip_bytes"]]).astype("f")


def silent(features):
    return np.zeros(len(features), np.float32)


class Logs:
    """Many logs' features as one matrix, so that a model scores them all at once."""

    def __init__(self, owners, extracted):
        self.owners, self.extracted = owners, extracted
        self.features = np.concatenate([widened(each) for each in extracted])
        self.cuts = np.cumsum([len(each.rows) for each in extracted])[:-1]

    @classmethod
    def of(cls, cases):
        cases = list(cases)
        return cls(cases, [Extractor(case.networks).extract(case.rows) for case in cases])

    def scored(self, trees, anomaly):
        parts = (np.split(model(self.features), self.cuts) for model in (trees, anomaly))
        return zip(self.owners, map(Scores, self.extracted, *parts, strict=True), strict=True)

    def judged(self, trees, anomaly, thresholds):
        return [judge(case, scores, thresholds) for case, scores in self.scored(trees, anomaly)]


def main() -> None:
    captures, rng = load_captures([Path(sys.argv[1])]), np.random.default_rng(0)
    material = gather([], 0, view=widened)
    fitted, checked = material.split(material.without(()), {}, 0)
    training, left_out = material.of(fitted), material.of(checked)
    scenes = [material.scenes[number] for number in np.flatnonzero(checked)]
    rehearsed, real = Logs(scenes, [scene.extracted for scene in scenes]), Logs.of(real_cases(captures))
    choice = choose(training.sample(Plan.search_rows, rng), left_out, "pso", 0, SEARCH_BUDGET)
    autoencoder = train_autoencoder(benign_rows(training, rng).take(choice.strongest, axis=1), AUTOENCODER)

    def anomaly(features):
        return autoencoder.score(features.take(choice.strongest, axis=1))

    def trees_on(columns, lessons=training):
        return grow(lessons.features, lessons.malicious, lessons.tempered, choice.shape, columns)

    def thresholds_of(trees, anomaly):
        return calibrate([Rehearsal(*pair) for pair in rehearsed.scored(trees, anomaly)]).thresholds

    def report(name, trees, anomaly):
        it = summarise(real.judged(trees, anomaly, thresholds_of(trees, anomaly)))
        false = it.false_incidents + it.setups_flagged[0] + it.upsets_flagged[0] + it.exposed_hosts_blamed[0]
        f1 = best_f1(left_out, (anomaly if trees is silent else trees)(left_out.features))
        caught = (share[0] for share in (it.grafts_caught, it.disguised_grafts_caught, it.infected_caught))
        print("", name, false, *caught, it.median_seconds_to_catch_a_graft, f"{f1:.3f}", "", sep=" | ", flush=True)

    def trees_without(kind):
        return trees_on(choice.columns, material.of(fitted & np.array([it.attack != kind for it in material.scenes])))

    size = len(choice.columns)
    lists = {f"{size} selected": choice.columns, f"all {len(NAMES)}": EVERY_COLUMN}
    lists |= {f"{size} at random ({n})": sorted(rng.permutation(len(NAMES))[:size].tolist()) for n in (1, 2, 3)}
    lists["the paper's four"] = PAPERS_FOUR
    with ThreadPoolExecutor(2) as pool:
        variants, unaware = list(pool.map(trees_on, lists.values())), list(pool.map(trees_without, WITHHELD))
    print(choice.shape, "\n| variant | false alerts | grafts | disguised | infected | median s | F1 |")
    report("trees and autoencoder", variants[0], anomaly)
    report("autoencoder alone", silent, anomaly)
    for name, trees in zip(lists, variants, strict=True):
        report(f"trees alone, {name}", trees, silent)

    quiet = [replace(it, host=it.host and it.name.endswith(QUIET_HOSTS)) for it in captures]
    staged = Logs.of(case for at in (0.3, 0.6) for case in staged_cases(quiet, at) if case.kind == "graft")
    print("| kind withheld from the trees | attacks | trees alone | with the autoencoder |")
    for kind, trees in zip(WITHHELD, unaware, strict=True):
        thresholds = thresholds_of(trees, anomaly)
        alone, both = (
            [bool(it.catch) for it in staged.judged(trees, second, thresholds) if it.case.attack_kind == kind]
            for second in (silent, anomaly)
        )
        print("", kind, len(both), sum(alone), sum(both), "", sep=" | ", flush=True)


if __name__ == "__main__":
    main()
