"""Simulated weeks of a 50-device site, on seeds that training never draws: python benchmarks/quiet_site.py [BUNDLE]

Counts the alerts, all of which are false. Then, in the first week, gives one device of each kind an attack.
"""

import sys
from itertools import chain
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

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

SEEDS = range(9001, 9021)
FAMILIES = "fast-scan", "slow-scan", "dead-control", "guess-many", "flood"


def week(folder, seed):
    """The summary of each alert, and the number of `low` incidents."""
    home, pipeline = site(seed), Pipeline(load_bundle(folder))
    for block in home.blocks():
        pipeline.feed(block)
    kinds, incidents = {member.address: member.kind for member in home.devices}, pipeline.incidents()
    alerts = [f"seed {seed}, {kinds.get(it.device, it.device)}: {it.summary}" for it in incidents if it.alerts]
    return alerts, len(incidents) - len(alerts)


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else STARTER
    bundle = load_bundle(folder)
    alerts, low = zip(*Parallel(-1)(delayed(week)(folder, seed) for seed in SEEDS), strict=True)
    print(f"alerts in each week {list(map(len, alerts))}, low incidents {list(low)}", *chain(*alerts), sep="\n")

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
