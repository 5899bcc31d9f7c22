"""Whether a candidate may replace the live bundle. `measure` gathers the facts, and `decide` is the whole rule."""

import time
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from chameleon_sensor.bundle.load import Bundle, load_bundle
from chameleon_sensor.bundle.manifest import STARTER
from chameleon_sensor.features.extract import Extracted, Extractor
from chameleon_sensor.score.repeats import Repeats
from chameleon_trainer.adapt.evidence import Episode, Showing, on_everything, on_held_out
from chameleon_trainer.adapt.report import Condition
from chameleon_trainer.data.captures import Capture
from chameleon_trainer.feed.sites import Site
from chameleon_trainer.judge.cases import QUIET, simulated_cases, staged_cases
from chameleon_trainer.judge.replay import replay

CASES = 1200  # at full effort
LEAST_CASES = 300
RESERVED_SEED = 1
MOST_POINTS_LOST = 2
LEAST_FAMILY = 10  # with fewer catches than this, losing half of them may be chance
MOST_SLOWDOWN = 4.0  # against the starter bundle, on cases of which half are attacks; a correction costs about 2
MOST_BYTES = 6 << 20  # onnxruntime needs several times a graph's size to load it
TIMED_ROWS = 50_000
NO_MORE_FALSE = "false incidents do not rise"


@dataclass
class Record:
    """How one bundle did."""

    held_out: Showing = field(default_factory=Showing)
    everything: Showing = field(default_factory=Showing)
    simulated_false: int = 0
    simulated_attacks: int = 0
    simulated_caught: Counter[str] = field(default_factory=Counter)  # by family
    slowdown: float = 1
    size: int = 0


def _slowdown(bundle: Bundle, logs: list[Extracted]) -> float:
    starter, best = load_bundle(STARTER), [float("inf")] * 2
    for _ in range(5):
        for place, timed in enumerate((bundle, starter)):
            start = time.thread_time()
            for extracted in logs:
                timed.malicious(extracted, Repeats())
                timed.autoencoder(extracted.features)
            best[place] = min(best[place], time.thread_time() - start)
    return best[0] / best[1]


def measure(folders: list[Path], sites: list[Site], effort: float) -> list[Record]:
    bundles = [load_bundle(folder) for folder in folders]
    records = [Record(on_held_out(bundle, sites), on_everything(bundle, sites)) for bundle in bundles]
    benign = [site for site in sites if site.stream.folder == "benign" and site.stream.held_out.any()]
    homes = [Capture("a site", "", "benign", None, site.labelled(site.stream.held_out)) for site in benign]
    timed: list[Extracted] = []
    for case in chain(simulated_cases(RESERVED_SEED, max(LEAST_CASES, round(CASES * effort))), staged_cases(homes)):
        if sum(len(each.rows) for each in timed) < TIMED_ROWS:
            timed.append(Extractor(case.networks).extract(case.rows))
        for bundle, record in zip(bundles, records, strict=True):
            outcome = replay(bundle, case)
            record.simulated_false += outcome.false_alerts
            if case.kind not in QUIET:
                record.simulated_attacks += 1
                record.simulated_caught[case.name.partition(" ")[0]] += outcome.catch is not None
    for folder, bundle, record in zip(folders, bundles, records, strict=True):
        record.slowdown = _slowdown(bundle, timed)
        record.size = sum((folder / model.file).stat().st_size for model in bundle.manifest.models)
    return records


def _listed(episodes: set[Episode]) -> str:
    names = [f"{device} in {place}" for place, device in sorted(episodes)]
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _no_more_false(old: Record, new: Record) -> Condition:
    pairs = {
        "held out": (old.held_out.false_incidents, new.held_out.false_incidents),
        "whole feed": (old.everything.false_incidents, new.everything.false_incidents),
        "simulated": (old.simulated_false, new.simulated_false),
    }
    detail = ", ".join(f"{where} {before} to {after}" for where, (before, after) in pairs.items())
    return Condition(NO_MORE_FALSE, all(after <= before for before, after in pairs.values()), detail)


def _nothing_forgotten(old: Record, new: Record) -> Condition:
    lost = (old.held_out.caught - new.held_out.caught) | (old.everything.caught - new.everything.caught)
    kept = f"catches {len(new.everything.caught)} of the feed's {len(new.everything.attacks)} attacks"
    return Condition("no real capture is forgotten", not lost, f"no longer catches {_listed(lost)}" if lost else kept)


def _nothing_silenced(old: Record, new: Record) -> Condition:
    """A folder is one careless move away from being wrong, and the held-out captures would share the mistake."""
    silenced = old.everything.damned - new.everything.accused
    remedy = "move the capture if it is an attack, or mark its rows Benign in a label column"
    detail = f"the live model is sure about {_listed(silenced)}: {remedy}" if silenced else "none"
    return Condition("no high incident is silenced by a folder alone", not silenced, detail)


def _catches_hold(old: Record, new: Record) -> Condition:
    before, after, attacks = old.simulated_caught.total(), new.simulated_caught.total(), old.simulated_attacks
    halved = [
        f"{family} {caught} to {new.simulated_caught[family]}"
        for family, caught in old.simulated_caught.items()
        if caught >= LEAST_FAMILY and new.simulated_caught[family] <= caught / 2
    ]
    met = 100 * (before - after) <= MOST_POINTS_LOST * attacks and not halved
    return Condition("simulated catches hold", met, ", ".join([f"{before} to {after} of {attacks}", *halved]))


def _fits(new: Record) -> Condition:
    detail = f"{new.slowdown:.1f} times the starter's time to score, {new.size / 2**20:.1f} MB"
    return Condition("it fits a gateway", new.slowdown <= MOST_SLOWDOWN and new.size <= MOST_BYTES, detail)


def _improves(old: Record, new: Record) -> Condition:
    more_caught = new.simulated_caught.total() - old.simulated_caught.total()
    gains = {
        "held-out attacks caught": len(new.held_out.caught) - len(old.held_out.caught),
        "held-out false incidents avoided": old.held_out.false_incidents - new.held_out.false_incidents,
        "simulated attacks caught": more_caught,
        # Otherwise each round could trade two points of catches for one quiet case.
        "simulated false incidents avoided": (old.simulated_false - new.simulated_false) * (more_caught >= 0),
    }
    found = ", ".join(f"{what} +{gain}" for what, gain in gains.items() if gain > 0)
    hint = "; to show a gain on an attack, give two captures of it" * (
        len(old.everything.attacks) > len(old.held_out.attacks) == 0
    )
    return Condition("something improves", bool(found), found or f"nothing does{hint}")


def decide(old: Record, new: Record) -> list[Condition]:
    """The last condition says what improved."""
    comparisons = _no_more_false, _nothing_forgotten, _nothing_silenced, _catches_hold
    return [*(compare(old, new) for compare in comparisons), _fits(new), _improves(old, new)]
