"""The papers' headline experiments, rerun with the fast search, each beside its published figure."""

from collections.abc import Callable, Iterator
from statistics import median

import msgspec

from chameleon_trainer.data.table import Table
from chameleon_trainer.papers import benchmarks
from chameleon_trainer.papers.benchmarks import Benchmarks
from chameleon_trainer.papers.detector import DetectorSettings, build_detector
from chameleon_trainer.search.evaluator import Evaluator
from chameleon_trainer.selection.by_nsga2 import ParetoSettings, forest_verdict, select_by_nsga2
from chameleon_trainer.selection.by_swarm import SwarmSettings, select_by_swarm

FOREST_TREES = 25
# Add to this whenever a change to the detector is run against KDDTest+.
EVER_SCORED = "1 autoencoder design, and 2 rules for joining it with trees, the second chosen after the first missed"
PAPER_FALSE_POSITIVES = 15.0  # per cent, implied by its precision and recall on KDDTest+


class Row(msgspec.Struct, frozen=True, kw_only=True):
    """Figures are in per cent."""

    data: str
    method: str
    protocol: str
    measure: str
    published: float | None
    measured: float
    required: float | None = None
    met: bool | None = None  # with the row's other conditions; None if nothing is required
    false_positive_rate: float | None = None
    features: list[str]
    paper_features: list[str]
    note: str = ""


def _percent(share: float | None) -> float:
    return round(100 * (share or 0.0), 3)


def _held_to(row: Row, required: float, provided: bool = True) -> Row:
    return msgspec.structs.replace(row, required=required, met=provided and row.measured >= required)


def nsl_swarm(data: Benchmarks, evaluator: Evaluator, seed: int) -> Iterator[Row]:
    settings = SwarmSettings(test_share=True, budget=35)
    selection = select_by_swarm(data.nsl_pooled, settings, evaluator, seed)
    winner, shared = selection.search.winner, [name for name in benchmarks.PAPER_1_NSL if name in selection.features]
    scores = [t.outcome.fitness for t in selection.search.trace]
    row = Row(
        data="NSL-KDD pooled",
        method="swarm and XGBoost",
        protocol="the paper's: best F1 of the search, on a random split whose test share is searched too",
        measure="F1",
        published=99.75,
        measured=_percent(selection.search.f1),
        features=selection.features,
        paper_features=benchmarks.PAPER_1_NSL,
        note=f"{len(shared)} of the paper's 9 features were chosen: {', '.join(shared)}. "
        f"Test share {winner['test_share']}, {winner['trees']} trees, rate {winner['rate']}. "
        f"Each share has its own split, so the best is partly luck: the median of {len(scores)} fits "
        f"is {_percent(median(scores)):.2f}.",
    )
    yield _held_to(row, 99.75)


def nsl_autoencoder(data: Benchmarks, evaluator: Evaluator, seed: int) -> Iterator[Row]:
    detector = build_detector(*data.nsl_split, DetectorSettings(hold_out_types=True), evaluator, seed)

    def row(method: str, protocol: str, published: float | None, f1: float | None, false: float | None) -> Row:
        return Row(
            data="KDDTrain+ to KDDTest+",
            method=method,
            protocol=protocol,
            measure="F1",
            published=published,
            measured=_percent(f1),
            false_positive_rate=_percent(false),
            features=detector.features,
            paper_features=benchmarks.PAPER_1_NSL,
            note="The design was chosen on KDDTrain+, with whole attack types held out. "
            f"Ever scored on KDDTest+: {EVER_SCORED}.",
        )

    tuned, alone, both = detector.alone.test_best, detector.alone.test, detector.with_trees.test
    protocol = "the paper's: threshold tuned on the test labels"
    yield _held_to(row("autoencoder alone", protocol, 92.09, tuned.f1, tuned.false_positive_rate), 93.5)
    protocol = "thresholds from training data only"
    quieter = _percent(both.false_positive_rate) < PAPER_FALSE_POSITIVES
    yield _held_to(row("autoencoder with trees", protocol, None, both.f1, both.false_positive_rate), 93.0, quieter)
    yield row("autoencoder alone", protocol, None, alone.f1, alone.false_positive_rate)


def _nsga2_rows(
    name: str,
    table: Table,
    most: int,
    published: tuple[float, float],
    theirs: list[str],
    evaluator: Evaluator,
    seed: int,
    rerun_theirs: bool = False,
) -> Iterator[Row]:
    settings = ParetoSettings(max_features=most, polish=True, trees=FOREST_TREES)
    ours = select_by_nsga2(table, settings, evaluator, seed).features

    def row(method: str, features: list[str], classes: bool) -> Row:
        verdict = forest_verdict(table.columns(features), None, settings, evaluator, seed, classes)
        return Row(
            data=name,
            method=method,
            protocol="the paper's: selection, then 10-fold cross-validation, on the pooled rows",
            measure=f"accuracy, {len(table.class_names)} classes" if classes else "accuracy, binary",
            published=published[classes],
            measured=_percent(verdict.pooled.accuracy),
            features=features,
            paper_features=theirs,
            note=f"{len(features)} features, where the paper has {len(theirs)}; a forest of {FOREST_TREES} trees.",
        )

    for classes in (False, True):
        rivals = [row("forest on the paper's features", theirs, classes)] if rerun_theirs else []
        bar = max([published[classes], *(rival.measured for rival in rivals)])
        yield _held_to(row("NSGA-II, polished, and forest", ours, classes), bar, len(ours) <= most)
        yield from rivals


def nsl_nsga2(data: Benchmarks, evaluator: Evaluator, seed: int) -> Iterator[Row]:
    theirs = [benchmarks.NSL_COLUMNS[number - 1] for number in benchmarks.PAPER_2_NSL]
    return _nsga2_rows("NSL-KDD pooled", data.nsl_pooled, 12, (99.41, 99.3), theirs, evaluator, seed)


def unsw_nsga2(data: Benchmarks, evaluator: Evaluator, seed: int) -> Iterator[Row]:
    theirs = [data.unsw.names[number - 2] for number in benchmarks.PAPER_2_UNSW]  # `id` has been dropped
    return _nsga2_rows(_unsw_name(data), data.unsw, 9, (94.80, 82.0), theirs, evaluator, seed, rerun_theirs=True)


def unsw_autoencoder(data: Benchmarks, evaluator: Evaluator, seed: int) -> Iterator[Row]:
    detector = build_detector(data.unsw, None, DetectorSettings(), evaluator, seed)
    for method, detection in (("autoencoder with trees", detector.with_trees), ("autoencoder alone", detector.alone)):
        row = Row(
            data=_unsw_name(data),
            method=method,
            protocol="random 80/20 split, thresholds from training data only",
            measure="F1",
            published=92.90,
            measured=_percent(detection.test.f1),
            false_positive_rate=_percent(detection.test.false_positive_rate),
            features=detector.features,
            paper_features=benchmarks.PAPER_1_UNSW,
            note="Not comparable: the paper had 2.54 million rows, and this file lacks its feature dsport.",
        )
        yield _held_to(row, 92.90) if detection is detector.with_trees else row


def _unsw_name(data: Benchmarks) -> str:
    return f"UNSW-NB15 ({len(data.unsw):,} rows)"


EXPERIMENTS: dict[str, Callable[[Benchmarks, Evaluator, int], Iterator[Row]]] = {
    "nsl-swarm": nsl_swarm,
    "nsl-autoencoder": nsl_autoencoder,
    "nsl-nsga2": nsl_nsga2,
    "unsw-nsga2": unsw_nsga2,
    "unsw-autoencoder": unsw_autoencoder,
}
