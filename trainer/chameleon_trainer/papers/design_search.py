"""The autoencoder's own search: loss, depth, width, regularisation, batch size and inputs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chameleon_trainer.data.table import Indices, Table
from chameleon_trainer.models.autoencoder import Autoencoder, Design, Floats, train_autoencoder
from chameleon_trainer.papers.rehearsal import Rehearsal, surprise
from chameleon_trainer.papers.thresholds import Sweep, Values
from chameleon_trainer.search.optimiser import Outcome
from chameleon_trainer.search.promotion import Promotion, ladder
from chameleon_trainer.search.space import Choice, Point, Range
from chameleon_trainer.search.swarm import Swarm

SPACE: dict[str, Range | Choice] = {
    "loss": Choice(("cross-entropy", "mse", "mae")),
    "depth": Range(1, 3, step=1),  # layers down to the narrowest, each half as wide as the last
    "width": Choice((16, 32, 64, 128, 256)),
    "l2": Choice((1e-6, 1e-5, 1e-4, 1e-3)),
    "dropout": Choice((0.0, 0.1, 0.5)),
    "batch": Choice((64, 256, 512, 1024, 2048)),
}
INPUTS = Choice(("selected", "all"))
# Each loss is tried at least once, whatever the seed.
STARTS = [
    {"loss": loss, "depth": 2, "width": 64, "l2": 1e-5, "dropout": 0.0, "batch": 1024}
    for loss in ("mse", "cross-entropy", "mae")
]
COMMON_NAMES = 16  # a nominal column's other names share one input
EPOCHS, MOST_EPOCHS, ROWS_SEEN = 10, 100, 100_000


def design_at(point: Point, rows: int) -> Design:
    narrowing = tuple(point["width"] >> layer for layer in range(point["depth"]))
    return Design(
        widths=narrowing + narrowing[-2::-1],
        loss=point["loss"],
        l2=point["l2"],
        dropout=point["dropout"],
        batch=point["batch"],
        epochs=min(max(ROWS_SEEN // rows, EPOCHS), MOST_EPOCHS),  # a sample needs more passes to say as much
        scaling="range" if point["loss"] == "cross-entropy" else "standard",
    )


@dataclass(frozen=True)
class TableAutoencoder:
    """An autoencoder on some of a table's columns, with one input for each common name of a nominal one."""

    features: list[str]
    units: Floats
    ones: list[int]
    model: Autoencoder

    @classmethod
    def trained(cls, benign: Table, point: Point, seed: int) -> TableAutoencoder:
        # The logarithm would flatten a column whose values are all tiny.
        largest = np.abs(benign.features[:, ~benign.nominal]).max(axis=0)
        units = np.where((largest > 1e-6) & (largest < 1), largest, 1).astype(np.float32)
        ones = [min(int(column.max()) + 1, COMMON_NAMES) for column in benign.features[:, benign.nominal].T]
        model = train_autoencoder(_inputs(benign, units, ones), design_at(point, len(benign)), seed)
        return cls(benign.names, units, ones, model)

    def score(self, table: Table) -> Floats:
        return self.model.score(_inputs(table.columns(self.features), self.units, self.ones))


def _inputs(table: Table, units: Floats, ones: list[int]) -> Floats:
    names = table.features[:, table.nominal].T.astype(np.intp)
    hot = [np.eye(count + 1, dtype=np.float32)[ranks.clip(max=count)] for ranks, count in zip(names, ones, strict=True)]
    return np.column_stack([table.features[:, ~table.nominal] / units, *hot])


def trained_for(table: Table, rehearsal: Rehearsal, point: Point, seed: int) -> TableAutoencoder:
    benign = table.rows(rehearsal.benign[: point["rows"]])
    return TableAutoencoder.trained(
        benign.columns(rehearsal.selected) if point.get("inputs") == "selected" else benign, point, seed
    )


@dataclass(frozen=True)
class DesignF1:
    """The objective: F1 at the best threshold, over the checked rows of all rehearsals together."""

    table: Table
    rehearsals: list[Rehearsal]
    weights: NDArray[np.float64] | None  # of the `checked` rows
    seed: int

    @property
    def checked(self) -> Indices:
        return np.concatenate([rehearsal.check for rehearsal in self.rehearsals])

    def scores(self, point: Point) -> list[Floats]:
        """By rehearsal. Those that would train the same model share it."""
        models: dict[tuple[bytes, str], TableAutoencoder] = {}
        scores = []
        for rehearsal in self.rehearsals:
            key = (rehearsal.benign.tobytes(), str(point.get("inputs") == "selected" and rehearsal.selected))
            if key not in models:
                models[key] = trained_for(self.table, rehearsal, point, self.seed)
            scores.append(models[key].score(self.table.rows(rehearsal.check)))
        return scores

    def pooled(self, scores: list[Floats]) -> NDArray[np.float64]:
        """Each rehearsal's scores as their surprise among its own benign rows."""
        benign = np.concatenate([~self.table.labels[rehearsal.check] for rehearsal in self.rehearsals])
        pairs = zip(scores, self.rehearsals, strict=True)
        everyone = np.concatenate(scores)[benign]  # stands in for a group that has no benign rows
        return np.concatenate(
            [surprise(own, usual if len(usual := own[~self.table.labels[r.check]]) else everyone) for own, r in pairs]
        )

    def sweep(self, pooled: Values) -> Sweep:
        return Sweep.of(self.table.labels[self.checked], pooled, self.weights)

    def __call__(self, point: Point) -> Outcome:
        widths = design_at(point, 1).widths
        return Outcome(self.sweep(self.pooled(self.scores(point))).best.f1, cost=sum(widths))


def design_search(rows: int, choose_inputs: bool, budget: int, seed: int) -> Promotion:
    space = SPACE | {"inputs": INPUTS} if choose_inputs else SPACE
    starts = [point | {"inputs": inputs} for inputs in INPUTS.options for point in STARTS] if choose_inputs else STARTS
    swarm = Swarm(space, seed=seed, budget=budget, particles=len(starts) + 4, adaptive=True, start=starts)
    return Promotion([swarm], sorted({ladder(rows)[0], rows}))
