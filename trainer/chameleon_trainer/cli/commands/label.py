"""`chameleon-trainer label`: the six-model labeller by itself."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from chameleon_sensor.cli.options import json_option
from chameleon_sensor.errors import UserError
from chameleon_sensor.files import staged
from chameleon_sensor.present.terminal import print_heading, print_json, print_table, say
from chameleon_trainer.cli.table_options import INPUT, OUTPUT, listed, seed_option
from chameleon_trainer.cli.zeek_options import zeek_options
from chameleon_trainer.feed.catalogue import FOLDERS, Folder
from chameleon_trainer.feed.zeek import Zeek

if TYPE_CHECKING:
    import pandas as pd

TABLES = {".csv", ".tsv", ".parquet"}


@click.command()
@click.argument("paths", nargs=-1, type=INPUT, metavar="[FILE]...")
@click.option("--learn", type=INPUT, multiple=True, help="Labelled conn logs or a labelled table, to learn from.")
@click.option("--out", type=OUTPUT, default="labels.csv", show_default=True, help="The CSV file to write.")
@click.option("--folder", type=click.Choice(FOLDERS[:3]), default="unlabelled", help="Label as in this feed folder.")
@click.option("--label", metavar="COLUMN", default="label", help="Tables: the label column.  [default: label]")
@click.option("--negative", metavar="VALUE", multiple=True, help="Tables: a label that means benign.")
@click.option("--group", metavar="COLUMN", help="Tables: rows that share this value are left out together.")
@click.option("--drop", metavar="COLUMNS", multiple=True, help="Tables: columns to ignore.")
@zeek_options
@seed_option
@json_option
def command(
    paths: tuple[Path, ...],
    learn: tuple[Path, ...],
    out: Path,
    folder: Folder,
    label: str,
    negative: tuple[str, ...],
    group: str | None,
    drop: tuple[str, ...],
    zeek: Zeek | None,
    seed: int,
    as_json: bool,
) -> None:
    """Label PCAPs or conn logs with six models, and score each model on data that it did not see.

    A FILE that is a folder is one site. The models learn from the simulator and from --learn. If that is a CSV or
    Parquet table, they learn from its columns alone, and each FILE is a table too.

    \b
    Examples:
      chameleon-trainer label capture.pcap --out labels.csv
      chameleon-trainer label /opt/zeek/logs/2027-01-02 --learn captures/
      chameleon-trainer label --learn flows.csv --negative BENIGN --group host
    """
    if not paths and not learn:
        raise UserError("give a PCAP or conn log to label, or --learn to score the models")
    if paths and (out.resolve() in [path.resolve() for path in (*paths, *learn)] or not os.access(out.parent, os.W_OK)):
        raise UserError(f"{out} is an input, or its folder cannot be written to; give another --out")
    from chameleon_trainer.data.captures import load_captures
    from chameleon_trainer.data.table import Roles
    from chameleon_trainer.feed import standalone
    from chameleon_trainer.feed.labeller import Labeller

    if any(TABLES & {suffix.lower() for suffix in path.suffixes} for path in learn):
        roles = Roles(label, negative=negative, group=group, drop=listed(drop))
        frame, scores = standalone.label_table(learn, paths, roles, seed)
        if frame is not None:
            _write([frame], out)
    else:
        labeller = Labeller(seed, 1.0, say)
        standalone.teach(labeller, load_captures(learn, warn=say) if learn else [], seed)
        if paths:
            _write(standalone.label_files(paths, folder, labeller, zeek, say), out)
        scores = labeller.scores() if learn or labeller.trained else {}
    if as_json:
        print_json([scores])
        return
    for data, rows in scores.items():
        print_heading(f"On {data}")
        figures = [(row.model, (row.precision, row.recall, row.f1, row.false_positives)) for row in rows]
        print_table(
            ("in per cent", "precision", "recall", "F1", "false positives"),
            [(model, *("-" if each is None else f"{each:.2f}" for each in shares)) for model, shares in figures],
        )


def _write(frames: Iterable[pd.DataFrame], out: Path) -> None:
    rows = malicious = 0
    with staged(out) as draft, draft.open("w", errors="backslashreplace", newline="") as file:
        for frame in frames:
            for name in {"file", "uid"} & set(frame.columns):  # a spreadsheet would run these as formulas
                frame[name] = frame[name].str.replace(r"^([-=+@\t\r])", r"'\1", regex=True)
            frame.round({"probability": 4}).to_csv(file, header=not rows, index=False)
            rows, malicious = rows + len(frame), malicious + int((frame["label"] == "malicious").sum())
    say(f"Wrote {out}: {malicious:,} of {rows:,} are malicious.")
