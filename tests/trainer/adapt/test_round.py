"""The round's own logic. Training and measuring are replaced here; test_loop.py runs them for real."""

import itertools
import json
import subprocess
import sys
from collections import Counter

import pytest
from click.testing import CliRunner
from prometheus_client.parser import text_string_to_metric_families

from chameleon_sensor.bundle.manifest import STARTER, read_manifest
from chameleon_sensor.errors import UserError
from chameleon_sensor.update.index import head
from chameleon_sensor.update.source import Source
from chameleon_trainer.adapt import contest, gate
from chameleon_trainer.adapt.round import Round
from chameleon_trainer.cli.main import main
from chameleon_trainer.publish.workspace import locked
from tests.support.cuts import cut_short
from tests.support.feed import Feed, calls
from tests.support.releases import Fleet, rule_bundle

STARTER_VERSION = read_manifest(STARTER).version


class Trainer(Fleet):
    def __init__(self, folder):
        super().__init__(folder)
        self.feed, self.work = Feed(folder), self.repository.work

    def round(self, **options):
        fixed = {"say": lambda _: None, "metrics": self.work / "round.prom", "zeek": None, "jobs": 1}
        return Round(feed=self.feed.folder, repository=self.repository, **fixed, **options).run()[0]

    def served(self, channel="stable"):
        entry = head(Source(self.url, self.trust, self.folder / "gateway").index().releases, channel)
        return entry and entry.version

    def metrics(self):
        families = text_string_to_metric_families((self.work / "round.prom").read_text())
        samples = (sample for family in families for sample in family.samples)
        return {" ".join([it.name.removeprefix("chameleon_"), *it.labels.values()]): it.value for it in samples}


@pytest.fixture
def catches(monkeypatch):
    """What the live bundle and the candidate will catch."""
    catches = [1, 2]
    monkeypatch.setattr(contest, "mend", lambda _, out, version, **__: rule_bundle(out, version))
    monkeypatch.setattr(contest, "measure", lambda *_: [gate.Record(simulated_caught=Counter(scan=n)) for n in catches])
    return catches


@pytest.fixture
def trainer(tmp_path, catches):
    with Trainer(tmp_path) as trainer:
        trainer.feed.put("benign/a.log", calls(30))
        yield trainer


def test_a_first_round_publishes_the_starter_if_that_wins(trainer, catches):
    catches.reverse()
    report = trainer.round()
    assert (report.outcome, trainer.served()) == ("published", STARTER_VERSION)
    assert "did not meet" in report.reason
    trainer.feed.put("benign/b.log", calls(30, port=80))
    assert (trainer.round().outcome, trainer.metrics()["round_outcome refused"]) == ("refused", 1)
    assert trainer.round().outcome == "unchanged"
    assert trainer.round(seed=1).outcome == "refused"


def test_a_round_with_nothing_new_renews_the_roles_and_loads_no_numpy(trainer):
    version = trainer.round().live
    timestamp = trainer.repository.folder / "metadata/timestamp.json"
    before = json.loads(timestamp.read_bytes())["signed"]["version"]
    words = ["adapt", "--feed", trainer.feed.folder, "--work", trainer.work, "--repository", trainer.repository.folder]
    code = "import sys; from chameleon_trainer.cli.main import main; main(standalone_mode=False); print(*sys.modules)"
    said = subprocess.run([sys.executable, "-c", code, *words], check=True, capture_output=True, text=True).stdout
    assert "Unchanged: there is nothing new" in said and "numpy" not in said.split()
    assert json.loads(timestamp.read_bytes())["signed"]["version"] > before
    assert trainer.served() == version != STARTER_VERSION
    assert len(list(trainer.work.glob("reports/*.json"))) == 2


def test_a_canary_round_leaves_stable_alone(trainer):
    stable = trainer.round().live
    trainer.feed.put("benign/b.log", calls(30, port=80))
    canary = trainer.round(channel="canary").live
    assert trainer.served() == stable != canary == trainer.served("canary")


def test_a_failed_round_says_so_and_still_renews(trainer, monkeypatch):
    trainer.round()
    good, serial = trainer.metrics(), trainer.repository.ledger().serial
    trainer.feed.put("benign/b.log", calls(30, port=80))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(contest, "mend", lambda *_, **__: 1 / 0)
        trainer.round()
    bad = trainer.metrics()
    assert (good["round_failed"], bad["round_failed"], bad["round_running"]) == (0, 1, 0)
    assert bad["round_last_success_timestamp_seconds"] == good["round_last_success_timestamp_seconds"] > 0
    assert bad["repository_role_expiry_timestamp_seconds root"] > 0 and trainer.repository.ledger().serial > serial
    assert "division by zero" in max(trainer.work.glob("reports/*.json")).read_text()
    assert (trainer.round().outcome, trainer.metrics()["round_failed"]) == ("published", 0)


def test_a_round_killed_at_any_point_is_finished_by_the_next(tmp_path, catches):
    states = set()
    for step in itertools.count(0, 5):
        with Trainer(tmp_path / str(step)) as trainer:
            trainer.feed.put("benign/a.log", calls(30))
            cut = cut_short(step, trainer.round)
            states.add(bool(trainer.served()) if trainer.trust.exists() else None)
            report = trainer.round()
            assert trainer.served() == report.live != STARTER_VERSION and report.dataset_rows == 30
            assert not list(trainer.folder.rglob(".*"))
        if not cut:
            break
    assert states == {None, False, True}


def test_two_rounds_do_not_overlap(trainer):
    trainer.round()
    with locked(trainer.work / "round.lock"), pytest.raises(UserError, match="another round is running"):
        trainer.round()


def test_captures_are_never_put_where_they_would_be_served(tmp_path):
    words = ["adapt", "--feed", tmp_path / "www/feed", "--work", tmp_path / "work", "--repository", tmp_path / "www"]
    result = CliRunner().invoke(main, list(map(str, words)))
    assert result.exit_code == 2 and "which is public" in result.stderr
