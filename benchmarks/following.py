"""The follower alone: its share of a core, and how soon it sees a line: python benchmarks/following.py"""

import multiprocessing
import random
import tempfile
import time
from pathlib import Path

from chameleon_sensor.follow.follower import Follower
from chameleon_sensor.read.write import format_header

SECONDS = 20
REST = "\tC1\t192.168.1.20\t40000\t203.0.113.7\t443\ttcp\t-\t-\t-\t-\tS0\tT\tF\t0\tS\t1\t60\t0\t0\t-\n"


def write(log: Path, rate: float) -> None:
    """One write a row, at random moments, each with the time of its writing."""
    with log.open("a", buffering=1) as file:
        while rate:
            time.sleep(random.expovariate(rate))
            file.write(f"{time.time():.6f}{REST}")


def measure(log: Path, rate: float) -> None:
    log.write_bytes(format_header())
    writer = multiprocessing.Process(target=write, args=(log, rate))
    writer.start()
    delays = []
    with Follower(log) as follower:
        start, cpu = time.monotonic(), time.process_time()
        while time.monotonic() - start < SECONDS:
            if (block := follower.read()) is None:
                follower.wait(1)
            else:
                delays += list(time.time() - block.rows["ts"])
        share = (time.process_time() - cpu) / SECONDS
    writer.terminate()
    writer.join()
    print(f"{rate:5} rows a second: {share:.2%} of a core; the slowest line took {max(delays, default=0):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for rate in 0, 1, 20, 100:
            measure(Path(folder) / "conn.log", rate)
