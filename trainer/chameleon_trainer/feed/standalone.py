"""The labeller by itself: on files that are named, with no feed and nothing kept."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from chameleon_sensor.errors import UserError
from chameleon_sensor.features.extract import Extractor
from chameleon_sensor.read.block import Label
from chameleon_sensor.records.address import unpack
from chameleon_trainer.data.captures import Capture
from chameleon_trainer.data.table import Roles, find_column, make_tables
from chameleon_trainer.data.table_files import read_frames
from chameleon_trainer.data.table_folds import make_folds
from chameleon_trainer.feed.catalogue import Folder
from chameleon_trainer.feed.dataset import HOLD_OUT_ONE_IN, Dataset
from chameleon_trainer.feed.ensemble import Ensemble, Score
from chameleon_trainer.feed.intake import Intake, default_jobs
from chameleon_trainer.feed.labeller import MOST_ROWS, Labeller
from chameleon_trainer.feed.ranking import Labels
from chameleon_trainer.feed.storage import Storage
from chameleon_trainer.feed.zeek import Zeek


def teach(labeller: Labeller, captures: Sequence[Capture], seed: int) -> None:
    """One in four of the groups with attacks, and of those without, is left out for the scores."""
    attacks = {capture.group for capture in captures if (capture.rows["label"] == Label.MALICIOUS).any()}
    rng = np.random.default_rng(seed)
    sides = attacks, {capture.group for capture in captures} - attacks
    left_out = {str(group) for side in sides for group in rng.permutation(sorted(side))[1::HOLD_OUT_ONE_IN]}
    for capture in captures:
        if capture.group not in left_out:
            labeller.know(capture.rows, "unlabelled")
        seen = Extractor(capture.networks).extract(capture.rows)
        labeller.study(seen, Labels.from_column(capture.rows["label"]), left_out=capture.group in left_out)


def label_files(
    paths: Sequence[Path], folder: Folder, labeller: Labeller, zeek: Zeek | None, say: Callable[[str], None]
) -> Iterator[pd.DataFrame]:
    """A frame for each path. The files go through a feed of their own, so they are read exactly as in a round."""
    with TemporaryDirectory(prefix="chameleon-label-") as scratch:
        links = Path(scratch, "feed", folder)
        links.mkdir(parents=True)
        for number, path in enumerate(paths):
            (links / f"{number:06}").symlink_to(path.absolute())

        def given(name: str) -> str:
            _, number, *rest = name.split("/")
            return str(paths[int(number)].joinpath(*rest))

        intake = Intake(Path(scratch, "dataset"), say)
        intake.run(links.parent, zeek, default_jobs())
        summary, items = intake.summary, intake.catalogue.items
        for name, why in (summary.waiting | summary.set_aside).items():
            if name in summary.waiting or name.count("/") == 1:
                raise UserError(f"{given(name)}: {why.replace(name, 'it')}")
            say(f"Passed over {given(name)}: {why.replace(name, 'it')}")
        if not intake.catalogue.captures():
            raise UserError(f"{paths[0]} holds no PCAP or conn log")
        for item in items.values():
            if item.note:
                say(f"{given(item.path)}: {item.note}")
        for stream in Dataset(intake.catalogue, Storage(intake.folder)).streams():
            rows, seen = stream.rows, Extractor().extract(stream.rows)
            labels = labeller.rank(seen, folder, stream.hits, stream.site)
            if warning := labeller.warnings.get(stream.site):
                say(f"{given(stream.site)}: {warning}")
            labeller.complete(seen, labels)
            probability = labeller.probability(seen, labels)
            files = np.array([given(path) for path in stream.paths], object)
            ends = {
                f"id.{end}_h": list(map(unpack, rows[f"{end}_hi"].tolist(), rows[f"{end}_lo"].tolist(), strict=True))
                for end in ("orig", "resp")
            }
            connection = {"ts": rows["ts"], "uid": rows["uid"].astype(str), **ends, "id.resp_p": rows["resp_p"]}
            yield pd.DataFrame(
                {"file": files[stream.capture], **connection, **labels.names(), "probability": probability}
            )


def label_table(
    learn: Sequence[Path], paths: Sequence[Path], roles: Roles, seed: int
) -> tuple[pd.DataFrame | None, dict[str, list[Score]]]:
    """Train on a table's own columns, score on a fold that is left out, and label the rows of other such tables."""
    frame = read_frames(learn, roles.label)
    label = find_column(list(frame.columns), roles.label)
    asked = None
    if paths:
        asked = read_frames(paths, next(name for name in frame.columns if name not in (label, *roles.drop)))
        # Encoding wants a label and a group for every row; nothing reads these.
        asked = asked.assign(**{name: frame[name].iloc[0] for name in frame.columns if name in (label, *roles.drop)})
    table, unlabelled = make_tables(frame, roles, asked)
    fit, check = make_folds(table, HOLD_OUT_ONE_IN, seed)[0]
    ensemble = Ensemble(table.features[fit[: 4 * MOST_ROWS]], table.labels[fit[: 4 * MOST_ROWS]], seed)
    scores = {
        "left-out groups" if roles.group else "left-out rows": ensemble.scores(
            table.features[check], table.labels[check]
        )
    }
    if unlabelled is None:
        return None, scores
    probability = ensemble.probability(unlabelled.features)
    verdicts = {"label": np.where(probability > 0.5, "malicious", "benign"), "source": "ensemble"}
    return pd.DataFrame({"row": np.arange(len(probability)) + 1, **verdicts, "probability": probability}), scores
