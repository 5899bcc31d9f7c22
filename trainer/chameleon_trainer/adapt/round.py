"""One round: renew the signatures, take new files, and if there are any, train a candidate and judge it.

Each step saves its result before the next begins, and does no harm if it is repeated. That is all that it takes for
the next round to finish one that was killed.
"""

import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from chameleon_sensor.bundle.manifest import STARTER, read_manifest
from chameleon_sensor.errors import UserError
from chameleon_sensor.update.index import Channel
from chameleon_trainer.adapt.report import Progress, Report, write_metrics, write_report
from chameleon_trainer.feed.intake import Intake
from chameleon_trainer.feed.zeek import Zeek
from chameleon_trainer.publish.repository import Repository
from chameleon_trainer.publish.workspace import load, locked, save, sweep


@dataclass(frozen=True, kw_only=True)
class Round:
    feed: Path
    repository: Repository
    say: Callable[[str], None]
    metrics: Path
    zeek: Zeek | None
    jobs: int
    channel: Channel = "stable"
    start: Path = STARTER  # what is live until there is a release
    seed: int = 0
    effort: float = 1.0

    def run(self) -> tuple[Report, Path]:
        """The report and its file. A round that fails leaves both too, and then raises."""
        work = self.repository.work
        for private in (self.feed, self.metrics):
            if private.resolve().is_relative_to(self.repository.folder.resolve()):
                raise UserError(f"{private} is inside {self.repository.folder}, which is public; keep it elsewhere")
        work.mkdir(parents=True, exist_ok=True)
        if not self.metrics.parent.is_dir():
            raise UserError(f"{self.metrics.parent} is no folder; give node-exporter's textfile folder in --metrics")
        with locked(work / "round.lock", f"another round is running in {work}; wait for it to end"):
            report, progress = Report(started_at=time.time()), load(work / "round.json", Progress)
            progress.failed, progress.running = progress.failed or progress.running, True
            self._record(report, progress)
            try:
                self._work(report, progress)
                progress.last_success = time.time()
            except BaseException as error:
                report.outcome, report.reason = (
                    None,
                    f"the round failed: {'it was stopped' if isinstance(error, KeyboardInterrupt) else repr(error)}",
                )
                raise
            finally:
                report.seconds = round(time.time() - report.started_at, 2)
                progress.running, progress.failed = False, report.outcome is None
                self._record(report, progress)
                name = f"{datetime.fromtimestamp(report.started_at, UTC):%Y%m%dT%H%M%S.%fZ}"
                file = write_report(work, name, report)
        return report, file

    def _record(self, report: Report, progress: Progress) -> None:
        repository = self.repository
        sweep(repository.work, "round.json")
        save(repository.work / "round.json", progress)
        write_metrics(self.metrics, report, progress, repository.expiries())

    def _work(self, report: Report, progress: Progress) -> None:
        repository = self.repository
        # First, so that gateways go on accepting the repository even while every round fails further on.
        if repository.renew():
            self.say(f"Made the keys. Gateways must trust {repository.first_root}.")
            self.say(f"Rounds do not need {repository.keys.file('root')}: move it off this machine.")
        intake = Intake(repository.work / "dataset", self.say)
        report.files = intake.summary
        intake.run(self.feed, self.zeek, self.jobs)

        first = not repository.ledger().releases
        live = self.start if first else repository.live(self.channel)
        job = intake.catalogue.version, self.seed, self.effort
        report.outcome, report.reason = "unchanged", "there is nothing new to learn from"
        if job != progress.judged and intake.catalogue.captures():
            self._learn(intake, live, report, first)
        if not repository.ledger().releases:
            version = repository.publish(live, "stable").version
            report.outcome, report.reason = "published", f"{version} is the first release, since {report.reason}"
        progress.judged = job
        report.dataset_version, report.dataset_rows = intake.catalogue.version, intake.catalogue.rows()
        report.live = read_manifest(repository.live(self.channel)).version

    def _learn(self, intake: Intake, live: Path, report: Report, first: bool) -> None:
        from chameleon_trainer.adapt.contest import Contest
        from chameleon_trainer.adapt.prepare import prepare

        repository = self.repository
        sites = prepare(intake, report, self.seed, self.effort, self.say)
        out, version = repository.work / "candidate", repository.next_version()
        shutil.rmtree(out, ignore_errors=True)
        sweep(repository.work, out.name)
        contest = Contest(live=live, out=out, version=version, seed=self.seed, effort=self.effort, say=self.say)
        report.attempts = contest.run(sites)
        if not report.attempts:
            report.reason = "no capture outside those held out has a label"
        elif unmet := [f"{condition.name} ({condition.detail})" for condition in report.attempts[-1].unmet]:
            report.outcome, report.reason = "refused", f"the candidate did not meet: {'; '.join(unmet)}"
        else:
            repository.publish(out, self.channel, after=None if first else live)
            gains = report.attempts[-1].gate[-1].detail
            report.outcome, report.reason = "published", f"{version} is on the {self.channel} channel: {gains}"
