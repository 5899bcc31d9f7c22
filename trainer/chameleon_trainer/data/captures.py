"""Labelled conn logs, with what is known of each: its kind, its device and its group."""

import csv
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from chameleon_sensor.errors import UserError
from chameleon_sensor.read.block import Label, Rows
from chameleon_sensor.read.hashing import mix
from chameleon_sensor.read.logs import read_all
from chameleon_sensor.read.report import Report
from chameleon_sensor.read.survey import survey
from chameleon_sensor.records.address import pack, unpack

INDEX = "index.tsv"
HARMLESS = ("benign", "setup")
KINDS = (*HARMLESS, "exposed", "infected", "attack", "flood")
_NOTHING = ("", "-")
_YES_NO = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


@dataclass(frozen=True, eq=False)
class Capture:
    name: str
    group: str  # a malware family or a make of device; folds keep a group together
    kind: str  # one of KINDS
    device: str | None  # the address that it is about, which counts as local; None for a whole site
    rows: Rows  # those labelled NONE are history only
    host: bool | None = None  # whether evaluation grafts attacks into it; None leaves that to evaluation

    @property
    def networks(self) -> tuple[str, ...]:
        return (self.device,) if self.device else ()


def originators(rows: Rows, least: int = 1) -> list[str]:
    """The addresses that opened at least so many of the rows, busiest first."""
    keys = mix(rows["orig_hi"], rows["orig_lo"])
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    busiest = [first[i] for i in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= least)]]
    return [unpack(int(rows["orig_hi"][i]), int(rows["orig_lo"][i])) for i in busiest]


def _name(path: Path) -> str:
    name = path.name
    for suffix in (".gz", ".labeled", ".json", ".log", ".conn"):
        name = name.removesuffix(suffix)
    return name


def _check(entry: dict[str, str], where: str) -> None:
    if not entry.get("name"):
        raise UserError(f"{where}: the `name` cell is empty; give the log's name, or remove the line")
    if entry.setdefault("kind", "").lower() not in (*KINDS, *_NOTHING):
        raise UserError(f"{where}: kind is {entry['kind']!r}; use one of {', '.join(KINDS)}")
    if entry.setdefault("host", "").lower() not in (*_YES_NO, *_NOTHING):
        raise UserError(f"{where}: host is {entry['host']!r}; use yes or no")
    if entry.setdefault("device", "") not in _NOTHING:
        try:
            entry["device"] = unpack(*pack(entry["device"]))
        except ValueError:
            raise UserError(f"{where}: device is {entry['device']!r}; give one IP address, or -") from None


def read_index(path: Path) -> dict[str, dict[str, str]]:
    """By capture name, the cells of its line."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        reader = csv.reader(text.splitlines(), delimiter="\t")
        lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader if "".join(cells).strip()]
    except (UnicodeDecodeError, csv.Error) as error:
        raise UserError(f"{path} cannot be read ({error}); save it as tab-separated UTF-8 text") from None
    lines = [(number, cells) for number, cells in lines if not cells[0].startswith("#")]
    columns = [cell.lower() for cell in lines[0][1]] if lines else []
    if "name" not in columns:
        raise UserError(f"{path} has no `name` column; start it with a line of column names, separated by tabs")
    entries: dict[str, dict[str, str]] = {}
    for number, cells in lines[1:]:
        entry = dict(zip(columns, cells, strict=False))
        _check(entry, f"{path}:{number}")
        name = _name(Path(entry["name"]))
        if entries.setdefault(name, entry) != entry:
            raise UserError(f"{path}:{number}: {name!r} is listed twice; keep one line for it")
    return entries


def _capture(path: Path, entry: dict[str, str], report: Report) -> Capture:
    rows = read_all([path], report).rows
    given = {key: value for key, value in entry.items() if value not in _NOTHING}
    kind, device, labels = given.get("kind", "").lower(), given.get("device"), rows["label"]
    malicious = labels == Label.MALICIOUS
    if kind in HARMLESS and malicious.any():
        raise UserError(f"{path} is declared benign, but has {malicious.sum():,} rows labelled Malicious; fix either")
    if kind in HARMLESS:
        labels[:] = Label.BENIGN
    elif len(rows) and not labels.any():
        raise UserError(f"{path} has no `label` column; if it holds no attack, give it as --benign {path}")
    elif not kind:
        kind = "benign" if not malicious.any() else "infected" if (labels == Label.BENIGN).mean() > 0.01 else "attack"
    name = _name(path) if _name(path) != "conn" else f"{path.resolve().parent.name}/conn"
    return Capture(
        name, given.get("group", name).lower(), kind, device, rows, _YES_NO.get(given.get("host", "").lower())
    )


def _captures_at(path: Path, report: Report) -> Iterator[Capture]:
    indexes: dict[Path, dict[str, dict[str, str]]] = {}
    files = sorted(log.path for log in survey([path], report))
    for file in files:
        index = file.parent / INDEX
        if index not in indexes:
            indexes[index] = read_index(index) if index.is_file() else {}
            present = {_name(other) for other in files}
            if path.is_dir() and (missing := sorted(indexes[index].keys() - present)):
                raise UserError(f"{index} lists {missing[0]!r}, but no conn log has that name; fix or remove its line")
        yield _capture(file, indexes[index].get(_name(file), {}), report)


def load_captures(
    paths: Iterable[Path], *, benign: Iterable[Path] = (), warn: Callable[[str], None] | None = None
) -> list[Capture]:
    """Each log under `paths` is a capture. Each of `benign`, a log or a folder of one site's logs, is one too."""
    report = Report(warn) if warn else Report()
    captures = [capture for path in paths for capture in _captures_at(path, report)]
    captures += [_capture(path, {"kind": "benign"}, report) for path in benign]
    if not any(len(capture.rows) for capture in captures):
        raise UserError("There is no connection to work on; give labelled conn logs, or benign ones with --benign")
    for capture in captures:
        if not len(capture.rows):
            report.say(f"{capture.name} holds no connections, and is left out")
    return [capture for capture in captures if len(capture.rows)]
