"""Runs a scorecard's cases, each through `scan` with a bundle that trained on neither its host nor its attack.

chameleon-trainer evaluate CAPTURES --cross-validate --keep FOLDS
python benchmarks/left_out.py SCORECARD.py CAPTURES FOLDS
"""

import argparse
import csv
import json
import runpy
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from chameleon_sensor.bundle.manifest import read_manifest

SENSOR = shlex.join([str(Path(sys.executable).with_name("chameleon-sensor")), "scan", "--json", "--model"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("scorecard", "captures", "folds"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--at", type=float, nargs="+", default=[0.3, 0.6, 0.8])
    options = parser.parse_args()
    card = runpy.run_path(str(options.scorecard))
    index = list(csv.DictReader((options.captures / "index.tsv").read_text().splitlines(), delimiter="\t"))
    groups = {entry["name"]: entry["group"] for entry in index}
    left_out = {folder: set(read_manifest(folder).trained_on["left_out"]) for folder in sorted(options.folds.iterdir())}

    def scan(case):
        made_from = {groups[name] for name in case.name.split(":")[0].split(" on ") if name in groups}
        bundle = next(folder for folder, unseen in left_out.items() if made_from <= unseen)
        return card["scan"](f"{SENSOR} {shlex.quote(str(bundle))}", case)

    for at in options.at:
        with ThreadPoolExecutor(2) as pool:
            results = list(pool.map(scan, card["build_cases"](options.captures, index, at)))
        print(*map(card["describe"], results), sep="\n", file=sys.stderr)
        days = sum(float(entry["hours"]) for entry in index if entry["kind"] == "benign") / 24
        print(json.dumps({"at": at} | card["summarise"](results, days)), flush=True)


if __name__ == "__main__":
    main()
