"""The whole `scan` process beside zat's bare reader, on the same log: python benchmarks/scan.py [--tenfold] [LOG]

Without LOG it simulates 300 devices, with scans and floods among them. A folder of captures is played one after
another, until the log is as long.
"""

import argparse
import gzip
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROWS = 2_000_000
SENSOR = [str(Path(sys.executable).with_name("chameleon-sensor")), "scan", "--json"]
ZAT = """
import sys, time
from zat.zeek_log_reader import ZeekLogReader
began = time.process_time()
rows = sum(1 for _ in ZeekLogReader(sys.argv[1]).readrows())
print(rows, time.process_time() - began)
"""


def simulate(path: Path, rows: int) -> None:
    from itertools import islice

    from chameleon_sensor.read.parser import BLOCK_ROWS
    from chameleon_sensor.read.write import write_log
    from chameleon_trainer.simulate.site import busy_site

    write_log(path, islice(busy_site(7).blocks(), round(1.03 * rows / BLOCK_ROWS)))


def replay(folder: Path, path: Path, rows: int) -> None:
    from itertools import cycle

    from chameleon_sensor.read.block import Block
    from chameleon_sensor.read.write import write_log
    from chameleon_trainer.data.captures import load_captures

    def blocks(left: int, now: float):
        for capture in cycle(load_captures([folder])):
            part = capture.rows[:left].copy()
            part["ts"] += now - part["ts"].min()
            left, now = left - len(part), part["ts"].max()
            yield Block(part, {})
            if not left:
                return

    write_log(path, blocks(rows, 1e9))


def convert(log: Path, folder: Path) -> None:
    from reading import as_json

    from chameleon_sensor.read.logs import read_logs
    from chameleon_sensor.read.write import format_rows

    with log.open("rb") as plain, gzip.open(folder / "conn.log.gz", "wb", compresslevel=6) as packed:
        shutil.copyfileobj(plain, packed)
    with (folder / "conn.json").open("wb") as file:
        file.writelines(as_json(format_rows(block)) for block in read_logs([log]))


def apart(job, *arguments) -> None:
    """A child's peak memory starts at its parent's, so this process has to stay small."""
    process = multiprocessing.Process(target=job, args=arguments)
    process.start()
    process.join()
    if process.exitcode:
        sys.exit(process.exitcode)


def scan(*words: object) -> tuple[int, float, float]:
    """Rows, CPU-seconds and peak megabytes."""
    child = subprocess.Popen([*SENSOR, *map(str, words)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    said = child.stderr.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(said)
    rows = int(said.partition("Read ")[2].split()[0].replace(",", ""))
    return rows, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", nargs="?", type=Path, help="a TSV conn.log of your own, or a folder of captures")
    parser.add_argument("--tenfold", action="store_true", help="also scan ten times the rows (3 GB of scratch space)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        log = folder / "conn.log"
        if not options.log:
            apart(simulate, log, ROWS)
        elif options.log.is_dir():
            apart(replay, options.log, log, ROWS)
        else:
            log = options.log
        apart(convert, log, folder)
        runs = {"TSV": [log], "gzip": [folder / "conn.log.gz"], "JSON": [folder / "conn.json"]}
        runs["TSV, with --scores"] = [log, "--scores", folder / "scores.csv"]
        if options.tenfold:
            apart(simulate, folder / "large.log", 10 * ROWS)
            runs["TSV, ten times the rows"] = [folder / "large.log"]

        rows, seconds = map(float, subprocess.check_output([sys.executable, "-c", ZAT, log], text=True).split()[-2:])
        peer = rows / seconds
        print("| run | rows | CPU-seconds | rows per CPU-second | times zat | peak MB |\n|---|---|---|---|---|---|")
        print(f"| zat, only reading, imports not counted | {rows:,.0f} | {seconds:.1f} | {peer:,.0f} | 1.0 | |")
        for name, words in runs.items():
            rows, seconds, memory = scan(*words)
            rate = rows / seconds
            print(f"| `scan`, {name} | {rows:,} | {seconds:.1f} | {rate:,.0f} | {rate / peer:.1f} | {memory:.0f} |")


if __name__ == "__main__":
    main()
