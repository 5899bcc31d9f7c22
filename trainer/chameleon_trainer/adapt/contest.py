"""Makes candidates, the most cautious first, until one passes the gate or there is no reason to try another."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from chameleon_sensor.bundle.manifest import MANIFEST, read_manifest
from chameleon_sensor.files import write_atomically
from chameleon_trainer.adapt.gate import NO_MORE_FALSE, decide, measure
from chameleon_trainer.adapt.mend import FIRST_ALERT, mend
from chameleon_trainer.adapt.report import Attempt
from chameleon_trainer.feed.sites import Site
from chameleon_trainer.recipe.progress import showing
from chameleon_trainer.recipe.train import train

STERNER = 1.1  # one step up of the evidence that an alert needs
STERNEST = 1.35  # over all rounds together, so that the steps cannot add up to deafness


def _make_sterner(bundle: Path) -> float | None:
    """The new threshold, if there is room for one."""
    manifest = read_manifest(bundle)
    alert = round(manifest.thresholds.alert * STERNER, 3)
    if alert > STERNEST * manifest.trained_on[FIRST_ALERT]:
        return None
    manifest = replace(manifest, thresholds=replace(manifest.thresholds, alert=alert))
    write_atomically(bundle / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
    return alert


@dataclass(frozen=True, kw_only=True)
class Contest:
    live: Path
    out: Path  # holds the last candidate afterwards
    version: str
    seed: int
    effort: float
    say: Callable[[str], None]

    def run(self, sites: list[Site]) -> list[Attempt]:
        """No attempt if there is nothing to learn from. Sites go by number, so no name of one can reach a bundle."""
        captures = [capture for number, site in enumerate(sites) for capture in site.for_training(f"site {number}")]
        if not captures:
            return []
        with showing():
            mend(captures, self.out, parent=self.live, version=self.version, seed=self.seed, effort=self.effort)
        self.say(f"Judging the candidate against {read_manifest(self.live).version}")
        old, new = measure([self.live, self.out], sites, self.effort)
        attempts = [Attempt("the live trees, corrected", decide(old, new))]

        def judge(candidate: str) -> None:
            self.say(f"Judging another candidate: {candidate}")
            attempts.append(Attempt(candidate, decide(old, *measure([self.out], sites, self.effort))))

        while [each.name for each in attempts[-1].unmet] == [NO_MORE_FALSE] and (alert := _make_sterner(self.out)):
            judge(f"the live trees, corrected, alerting at {alert:g}")
        if attempts[-1].unmet and new.everything.false_anomalies:  # no tree can mend these
            shutil.rmtree(self.out)
            with showing():
                train(captures, self.out, parent=self.live, version=self.version, seed=self.seed, effort=self.effort)
            judge("a new autoencoder, corrections and thresholds")
        return attempts
