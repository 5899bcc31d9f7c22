"""Simulated weeks of a 50-device site, on seeds that training never draws: python benchmarks/quiet_site.py [BUNDLE]

Counts the alerts, all of which are false. Then, in the first week, gives one device of each kind an attack.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

from chameleon_sensor.bundle.load import load_bundle
from chameleon_sensor.bundle.manifest import STARTER
from chameleon_sensor.pipeline import Pipeline
from chameleon_trainer.judge.cases import Case
from chameleon_trainer.judge.replay import replay
from chameleon_trainer.simulate.addresses import is_at
from chameleon_trainer.simulate.attacks import attack
from chameleon_trainer.simulate.host import Host
from chameleon_trainer.simulate.order import select
from chameleon_trainer.simulate.site import site

SEEDS = range(9001, 9006)
FAMILIES = "fast-scan", "slow-scan", "dead-control", "guess-many", "flood"


def main() -> None:
    bundle = load_bundle(Path(sys.argv[1]) if len(sys.argv) > 1 else STARTER)
    for seed in SEEDS:
        home, pipeline = site(seed), Pipeline(bundle)
        for block in home.blocks():
            pipeline.feed(block)
        kinds, incidents = {member.address: member.kind for member in home.devices}, pipeline.incidents()
        alerts = Counter(kinds.get(it.device, "other") for it in incidents if it.alerts)
        print(f"seed {seed}: {alerts.total()} alerts {dict(alerts)}, {len(incidents) - alerts.total()} low", flush=True)

    home = site(SEEDS[0])
    rows, missed, total = home.rows(), [], 0
    for number, member in enumerate({member.kind: member for member in reversed(home.devices)}.values()):
        host = Host(
            select(rows, is_at(rows, "orig", member.address) | is_at(rows, "resp", member.address)), member.address
        )
        for place, family in enumerate(FAMILIES):
            attacked = attack(np.random.default_rng([SEEDS[0], number, place]), host, host.at(0.6), family).rows
            total += 1
            if not replay(bundle, Case("graft", family, frozenset(), member.address, attacked)).catch:
                missed.append(f"{family} on {member.kind}")
    print(f"caught {total - len(missed)} of {total} attacks on {number + 1} kinds of device; missed: {missed}")


if __name__ == "__main__":
    main()
