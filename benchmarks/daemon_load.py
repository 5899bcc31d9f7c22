"""What `chameleon-sensor run` costs: memory under floods, CPU time, disk writes, and the time to an alert.

    python -m benchmarks.daemon_load [memory] [cpu] [writes] [latency]

Each drives a real daemon through a log file. The attacks are rows in that file; nothing is sent anywhere.
Exits with 1 if a figure is over its limit.
"""

import json
import random
import re
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np

from benchmarks.spoofing import spoofed_rows
from chameleon_sensor.bundle.shelf import Shelf
from chameleon_sensor.read.block import Block, Rows
from chameleon_sensor.read.write import format_header, format_rows
from chameleon_sensor.store.incidents import Query, read_headlines
from chameleon_sensor.store.status import read_devices, read_status
from chameleon_trainer.simulate.order import merge, written
from chameleon_trainer.simulate.site import Site, site
from tests.support.conn_lines import HEADER
from tests.support.daemon import SENSOR, Daemon
from tests.support.fake_zeek import FakeZeek
from tests.support.outbreak import calm, scan
from tests.support.releases import shelved

DAY = 86400
SPOOFED_ROWS = 10_000_000
SPOOFED_SECONDS = 4 * 3600
LOTS = 100
CPU_SECONDS = 60
SCRAPE_SECONDS = 15
CHECKPOINT_SECONDS = 300
ATTACKS = 30


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    limit: float | None = None


class Bench:
    """A daemon on the log of a simulated home."""

    def __init__(self, daemon: Daemon, zeek: FakeZeek, home: Site) -> None:
        self.daemon, self.zeek, self.rows = daemon.start(), zeek, home.rows()
        self._names = next(home.blocks()).names
        self._written_at = np.maximum.accumulate(written(self.rows))
        self.count = 0

    def between(self, start: float, end: float) -> Rows:
        return self.rows[slice(*np.searchsorted(self._written_at, (start, end)))]

    def lines(self, rows: Rows) -> bytes:
        self.count += len(rows)
        return format_rows(Block(rows, self._names), extras=True)

    def feed(self, rows: Rows) -> None:
        self.zeek.write(self.lines(rows))
        self.settle()

    def settle(self) -> None:
        self.daemon.wait_for(lambda: read_status(self.daemon.state).connections == self.count, 600, 0.2)

    def proc(self, file: str, field: str) -> int:
        return int(re.search(rf"(?m)^{field}:\s+(\d+)", Path(f"/proc/{self.daemon.process.pid}/{file}").read_text())[1])

    def cpu_seconds(self) -> float:
        return time.clock_gettime(~self.daemon.process.pid << 3 | 2)  # Linux's id of a process's CPU clock


def memory(daemon: Daemon, zeek: FakeZeek) -> Iterator[Figure]:
    home = site(1, 50, 1.5, infected=["dead-control", "slow-scan"], identities=True, onsets=(0.7, 0.71))
    bench, rng = Bench(daemon, zeek, home), np.random.default_rng(1)
    infected = {member.mac for member in home.devices if member.family}
    start = home.start + DAY
    bench.feed(bench.between(0, start))
    known = {device.key for device in read_devices(daemon.state)}
    used, count = bench.cpu_seconds(), bench.count
    for lot in range(LOTS):
        span = [start + SPOOFED_SECONDS * step / LOTS for step in (lot, lot + 1)]
        flood = spoofed_rows(rng, SPOOFED_ROWS // LOTS, *span, victim=home.devices[-1].address)
        bench.feed(merge(bench.between(*span), flood))
        if lot % 5 == 0:
            zeek.rotate("rename")  # so there are checkpoints too
            daemon.get("/"), daemon.get("/metrics")
        if len(zeek.archives) > 1:
            zeek.archives.pop(0).unlink()
    rate = (bench.count - count) / (bench.cpu_seconds() - used)
    alerts = [one for one in read_headlines(daemon.state, Query(severity="medium")) if one.role == "suspect"]
    members = {member.mac for member in home.devices}
    yield Figure("Peak resident memory through ten million spoofed rows, MB", bench.proc("status", "VmHWM") / 1024, 150)
    shelf = Shelf(daemon.state)
    shelf.install(*shelved(shelf, daemon.state.parent / "next", "next"))
    daemon.wait_for(lambda: daemon.metric("model_info", version="next"))
    yield Figure("The same, once it has then changed its bundle, MB", bench.proc("status", "VmHWM") / 1024, 150)
    yield Figure("Infections in their midst that were missed, of 2", len(infected - {one.mac for one in alerts}), 0)
    yield Figure("Real devices pushed out", len(known - {device.key for device in read_devices(daemon.state)}), 0)
    yield Figure("Alerts on spoofed addresses", sum(one.mac not in members for one in alerts), 10)
    yield Figure("Rows for each CPU-second meanwhile", rate)


def cpu(daemon: Daemon, zeek: FakeZeek) -> Iterator[Figure]:
    bench = Bench(daemon, zeek, site(2, 50, 1, identities=True))
    bench.feed(bench.rows[: -200 * CPU_SECONDS])
    lines = iter(bench.lines(bench.rows[-200 * CPU_SECONDS :]).splitlines(keepends=True))

    def share(writes_a_second: int, rows_a_write: int) -> float:
        used, start = bench.cpu_seconds(), time.monotonic()
        for step in range(CPU_SECONDS * writes_a_second):
            if rows_a_write:
                zeek.write(b"".join(next(lines) for _ in range(rows_a_write)))
            if step % (SCRAPE_SECONDS * writes_a_second) == 0:
                daemon.get("/metrics")
            time.sleep(max(start + (step + 1) / writes_a_second - time.monotonic(), 0))
        return 100 * (bench.cpu_seconds() - used) / (time.monotonic() - start)

    yield Figure("CPU when idle, % of a core", share(1, 0), 0.3)
    yield Figure("CPU at 100 rows a second, in one write as Zeek makes it, %", share(1, 100), 3)
    yield Figure("CPU at 100 rows a second, each written by itself, %", share(100, 1), 3)
    bench.settle()
    yield Figure("Resident memory with 50 devices, MB", bench.proc("status", "VmHWM") / 1024, 150)


def writes(daemon: Daemon, zeek: FakeZeek) -> Iterator[Figure]:
    """The fourth day, faster than life: a reload stands in for the timer, and causes each checkpoint."""
    home = site(3, 50, 4, infected=["dead-control"], identities=True, onsets=(0.7, 0.75))
    bench, start = Bench(daemon, zeek, home), home.start + 3 * DAY
    bench.feed(bench.between(0, start))
    zeek.rotate("rename")
    bench.feed(bench.between(start, start + CHECKPOINT_SECONDS))
    before, count = bench.proc("io", "write_bytes"), bench.count
    for step in range(1, DAY // CHECKPOINT_SECONDS):
        bench.feed(bench.between(start + step * CHECKPOINT_SECONDS, start + (step + 1) * CHECKPOINT_SECONDS))
        daemon.process.send_signal(signal.SIGHUP)
        daemon.wait_for(lambda: daemon.output.count("Reloaded") == step, pause=0.01)  # noqa: B023
        if step % (3600 // CHECKPOINT_SECONDS) == 0:
            zeek.rotate("rename")
    if not (amount := bench.proc("io", "write_bytes") - before):
        raise click.ClickException("the kernel counts no writes here; set TMPDIR to a folder on a disk")
    yield Figure(f"Written in a day of 50 devices and {bench.count - count:,} rows, MB", amount / 1e6, 50)


def latency(daemon: Daemon, zeek: FakeZeek) -> Iterator[Figure]:
    zeek.header = HEADER
    zeek.write(calm())
    daemon.start()
    delays, chance = [], random.Random(0)
    with subprocess.Popen([SENSOR, "watch", "--json", "--state", daemon.state], stdout=subprocess.PIPE) as watch:
        time.sleep(3)
        for number in range(ATTACKS):
            device = f"192.168.1.{100 + number}"
            zeek.write(calm(100 + 20 * number, 110 + 20 * number, device))
            time.sleep(chance.uniform(0, 1.5))
            if number % 3 == 0:
                zeek.rotate("zeekctl")
            lines, start = scan(110 + 20 * number, device), time.monotonic()
            zeek.write(lines)
            next(one for one in map(json.loads, watch.stdout) if one["device"] == device and one["severity"] != "low")
            delays.append(time.monotonic() - start)
        watch.terminate()
    yield Figure("From a line to `watch`, median seconds", statistics.median(delays))
    yield Figure(f"The longest of {ATTACKS}, a third of them just after a rotation", max(delays), 1)


MEASURES = {measure.__name__: measure for measure in (memory, cpu, writes, latency)}


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(MEASURES)))
def main(names: tuple[str, ...]) -> None:
    over = False
    click.echo("| Measure | Figure | Limit |\n|---|--:|--:|")
    for name in names or MEASURES:
        with tempfile.TemporaryDirectory() as scratch:
            zeek = FakeZeek(Path(scratch), header=format_header(extras=True))
            with Daemon(Path(scratch), zeek.log) as daemon:
                for figure in MEASURES[name](daemon, zeek):
                    shown = f"{figure.value:,.0f}" if figure.value >= 100 else f"{figure.value:.3g}"
                    click.echo(f"| {figure.name} | {shown} | {'' if figure.limit is None else figure.limit} |")
                    over |= figure.limit is not None and figure.value > figure.limit
    if over:
        raise click.ClickException("a figure is over its limit")


if __name__ == "__main__":
    main()
