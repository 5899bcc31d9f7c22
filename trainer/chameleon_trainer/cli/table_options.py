"""What the commands that experiment on a table share: their options, their run and their report."""

import functools
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from chameleon_sensor.errors import UserError
from chameleon_sensor.files import write_atomically
from chameleon_sensor.present.terminal import print_json, say

if TYPE_CHECKING:
    from chameleon_trainer.data.table import Table
    from chameleon_trainer.search.evaluator import Evaluator

Command = Callable[..., None]
REPORT_VERSION = 1
MEASURES_HEADER = ["in per cent", "accuracy", "precision", "recall", "F1", "false positives"]
INPUT = click.Path(exists=True, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)
POSITIVE = click.IntRange(min=1)

seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**31), default=0, show_default=True, help="The same seed gives the same result."
)
jobs_option = click.option("--jobs", type=POSITIVE, help="Local cores to use.  [default: all]")
scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Evaluate on this Dask cluster.")
test_option = click.option("--test", type=INPUT, help="Rows for a last score, which nothing is chosen on.")


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.2f}"


def measures_row(title: str, measures: msgspec.Struct) -> list[str]:
    return [title, *map(percent, msgspec.structs.astuple(measures))]


@contextmanager
def evaluating(jobs: int | None, scheduler: str | None, journal: Path | None) -> Iterator[Evaluator]:
    from tqdm import tqdm

    from chameleon_trainer.search.evaluator import Evaluator

    with (
        tqdm(unit=" evaluations", leave=False, disable=None) as bar,
        Evaluator(jobs, scheduler, journal, bar.update) as evaluator,
    ):
        if evaluator.journal.outcomes:
            say(f"Resuming: {journal} holds {len(evaluator.journal.outcomes)} evaluations.")
        yield evaluator


@dataclass
class Experiment:
    data: tuple[Path, ...]
    label: str
    positive: tuple[str, ...]
    negative: tuple[str, ...]
    classes: str | None
    group: str | None
    drop: tuple[str, ...]
    nominal: tuple[str, ...]
    names: str | None
    out: Path
    as_json: bool
    seed: int
    jobs: int | None

    def __post_init__(self) -> None:
        self._described: dict[str, Any] = {}
        self.journal = self.out.with_name(f"{self.out.name}.journal")
        if self.out.suffix != ".json" or self.out.resolve() in [path.resolve() for path in self.data]:
            raise UserError(f"--out must name a .json file that is not an input, not {self.out}")
        if not os.access(self.out.parent, os.W_OK):
            raise UserError(f"cannot write in {self.out.parent}; give another --out")

    def load(self, test: Path | None = None) -> tuple[Table, Table | None]:
        from chameleon_trainer.data.table import Roles, make_tables
        from chameleon_trainer.data.table_files import read_frames
        from chameleon_trainer.data.table_folds import leak_warning, leaks
        from chameleon_trainer.papers.benchmarks import NSL_COLUMNS

        known: dict[str | None, list[str] | None] = {None: None, "numbers": [], "nsl-kdd": NSL_COLUMNS}
        names = known.get(self.names, listed((self.names or "",)))
        roles = Roles(
            self.label, self.positive, self.negative, self.classes, self.group, listed(self.drop), listed(self.nominal)
        )
        frame = read_frames(self.data, self.label, names)
        table, tested = make_tables(frame, roles, read_frames([test], self.label, names) if test else None)
        found = leaks(table)
        for name, accuracy in found.items():
            say(f"Warning: {leak_warning(name, accuracy)}.")
        self._described = {
            "files": [str(path) for path in self.data],
            "test": test and str(test),
            "roles": roles,
            "rows": len(table),
            "attacks": int(table.labels.sum()),
            "columns": table.names,
            "nominal": [name for name, nominal in zip(table.names, table.nominal, strict=True) if nominal],
            "leaks": found,
        }
        return table, tested

    def finish(
        self, settings: msgspec.Struct, result: msgspec.Struct, plot: bytes | None = None, **more: object
    ) -> None:
        from chameleon_trainer.search.evaluator import versions

        head = {"version": REPORT_VERSION, "seed": self.seed, "versions": versions(), "data": self._described}
        report = head | {"settings": settings} | more | msgspec.structs.asdict(result)
        write_atomically(self.out, msgspec.json.format(msgspec.json.encode(report)) + b"\n")
        if plot:
            write_atomically(self.out.with_suffix(".png"), plot)
        self.journal.unlink(missing_ok=True)
        if self.as_json:
            print_json([report])
        say(f"Wrote {self.out}" + (f" and {self.out.with_suffix('.png')}." if plot else "."))


def listed(options: tuple[str, ...]) -> list[str]:
    """The names in an option that may be repeated, or hold several with commas between."""
    return [name.strip() for option in options for name in option.split(",") if name.strip()]


def experiment(out: str) -> Callable[[Command], Command]:
    """Adds the shared options, and hands them to the command as its first argument."""
    options = [
        click.argument("data", nargs=-1, required=True, type=INPUT),
        click.option("--label", metavar="COLUMN", default="label", show_default=True, help="The label column."),
        click.option(
            "--positive",
            metavar="VALUE",
            multiple=True,
            help="A label that means an attack. Not needed for 0/1 or Benign/Malicious.",
        ),
        click.option("--negative", metavar="VALUE", multiple=True, help="Or: a label that means benign."),
        click.option("--classes", metavar="COLUMN", help="The column of attack types.  [default: the label]"),
        click.option("--group", metavar="COLUMN", help="Rows that share this value stay in one fold."),
        click.option("--drop", metavar="COLUMNS", multiple=True, help="Columns to leave out."),
        click.option("--nominal", metavar="COLUMNS", multiple=True, help="Columns to read as names, not numbers."),
        click.option(
            "--names", metavar="NAMES", help="For a file with no header: its columns, `numbers` or `nsl-kdd`."
        ),
        click.option(
            "--out",
            type=OUTPUT,
            default=out,
            show_default=True,
            help="The report. An interrupted run resumes from its .journal.",
        ),
        click.option("--json", "as_json", is_flag=True, help="Print the report in place of the summary."),
        seed_option,
        jobs_option,
    ]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathered(**given: Any) -> None:
            command(Experiment(**{field.name: given.pop(field.name) for field in fields(Experiment)}), **given)

        decorated: Command = gathered
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate
