"""How fast the simulator writes rows. Run: python benchmarks/simulator.py"""

import resource
import time

import numpy as np

from chameleon_trainer.simulate.attacks import attack
from chameleon_trainer.simulate.devices import device
from chameleon_trainer.simulate.site import busy_site, site
from chameleon_trainer.simulate.upsets import upset


def measure(name, counts):
    began = time.process_time()
    counts = list(counts)
    seconds, peak = time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(
        f"{name:36}{sum(counts):>12,} rows{seconds:7.2f} CPU-s{sum(counts) / seconds:>12,.0f} a second{peak:6} MB peak"
    )


def main():
    rng = np.random.default_rng(0)
    hosts = [device(rng, max_rows=2000) for _ in range(50)] * 10
    measure("500 devices, 2,000 rows at most", (len(device(rng, max_rows=2000).rows) for _ in range(500)))
    measure("500 devices, a whole day", (len(device(rng).rows) for _ in range(500)))
    measure("500 attacks, with their hosts", (len(attack(rng, host, host.at(0.5)).rows) for host in hosts))
    measure("500 upsets, with their hosts", (len(upset(rng, host, host.at(0.5)).rows) for host in hosts))
    measure("a week of 50 devices", (len(block.rows) for block in site(0).blocks()))
    measure("the busy site", (len(block.rows) for block in busy_site(0).blocks()))


if __name__ == "__main__":
    main()
