"""Times `chameleon-trainer adapt` on a million new connections, and then on nothing new.

python benchmarks/round.py [ROWS]
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from chameleon_sensor.read.block import Block
from chameleon_sensor.read.write import write_log
from chameleon_trainer.simulate.site import site

FILES = 12  # for each site
SITES = {  # each one's share of the rows, and the families that it is infected with
    "benign/office": (0.5, ()),
    "unlabelled/flats": (0.3, ("slow-scan", "beacon")),
    "malicious/lab": (0.2, ("hidden-beacon", "drip-exfiltration", "guess-many")),
}


def fill(feed: Path, total: int) -> None:
    for seed, (name, (share, infected)) in enumerate(SITES.items(), 901):
        wanted, days = round(total * share), 1.0
        while len(rows := site(seed, devices=40, days=days, infected=infected).rows()) < wanted:
            days *= 1.1 * wanted / len(rows)
        (feed / name).mkdir(parents=True)
        for number, part in enumerate(np.array_split(rows[-wanted:], FILES)):
            write_log(feed / name / f"conn.{number}.log.gz", Block(part))


def timed(title: str, folder: Path) -> None:
    command = [Path(sys.executable).with_name("chameleon-trainer"), "adapt"]
    command += ["--feed", folder / "feed", "--work", folder / "work", "--repository", folder / "public"]
    start = time.monotonic()
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status:
        sys.exit("the round failed")
    seconds, cpu = time.monotonic() - start, usage.ru_utime + usage.ru_stime
    print(f"{title}: {seconds:.1f} s, {cpu:.1f} CPU-s, {usage.ru_maxrss / 2**10:.0f} MB at most", flush=True)


def main() -> None:
    total = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    with tempfile.TemporaryDirectory() as scratch:
        # In a process of its own, because a child's peak memory starts at its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(fill, Path(scratch, "feed"), total).result()
        timed(f"{total:,} new connections", Path(scratch))
        timed("nothing new", Path(scratch))


if __name__ == "__main__":
    main()
