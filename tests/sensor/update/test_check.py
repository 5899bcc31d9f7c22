import gzip

import pytest

from chameleon_sensor.bundle.manifest import STARTER, read_manifest
from chameleon_sensor.read.block import Block
from chameleon_sensor.read.write import write_log
from chameleon_sensor.update import trial
from chameleon_trainer.simulate.site import site

EVERYTHING = {"feature": "inbound", "above": -1}


@pytest.fixture(scope="module")
def home():
    return Block(site(1, devices=8, days=0.3).rows())


def test_canaries_go_first_and_the_rest_follow_a_promotion(fleet, gateway):
    fleet.release("two", "canary")
    assert "one is already current" in gateway.update()
    assert "installed two" in gateway.update("--channel", "canary")
    fleet.repository.promote()
    assert "two is already current" in gateway.update()


def test_a_withdrawal_leads_to_the_last_good_release_even_one_never_run(fleet, gateway, home):
    fleet.release("two", **EVERYTHING)
    fleet.release("blind")
    gateway.update()
    write_log(gateway.log, home)
    fleet.repository.withdraw("blind")
    assert "blind was withdrawn; installed two" in gateway.update()
    assert gateway.json("model", "show")[0]["earlier"] == ["one"]


def test_a_withdrawn_release_is_left_even_if_nothing_can_be_downloaded(fleet, gateway):
    fleet.release("two")
    fleet.release("three")
    gateway.update()
    fleet.repository.withdraw("three")
    fleet.misbehave("error")
    gateway.update(code=2)
    assert gateway.version == "one"


def test_withdrawing_everything_leads_to_the_starter(fleet, gateway):
    fleet.repository.withdraw("one")
    assert "has no release" in gateway.update()
    assert gateway.shelf.current() == STARTER


def test_a_rollback_blocks_that_one_version(fleet, gateway):
    fleet.release("two")
    gateway.update()
    assert "Went back to one; two is blocked" in gateway("model", "rollback").output
    assert "is blocked; using one" in gateway.update()
    assert gateway.json("model", "show")[0]["blocked"] == ["two"]
    assert "installed two" in gateway.update("--force")
    gateway("model", "rollback")
    fleet.release("three")
    assert "installed three" in gateway.update()


def test_rollbacks_end_at_the_starter(gateway):
    gateway("model", "rollback")
    assert gateway.version == read_manifest(STARTER).version
    assert "nothing to undo" in gateway.refused("model", "rollback")
    assert "starter bundle" in gateway("model", "show").output


@pytest.mark.parametrize("rotated", [False, True])
def test_a_release_that_would_flood_the_owner_is_refused(fleet, gateway, home, rotated):
    write_log(gateway.log, home)
    if rotated:
        gateway.log.with_name("conn.2027-01-01-00-00-00.log.gz").write_bytes(gzip.compress(gateway.log.read_bytes()))
        gateway.log.unlink()
    fleet.release("loud", **EVERYTHING)
    assert "(noisy): release loud would raise" in gateway.update(code=2)
    assert gateway.version == "one"
    fleet.release("calm")
    assert f"0 alerts on the latest {len(home.rows):,} connections" in gateway.update()


def test_the_trial_heeds_the_owners_settings(fleet, gateway, home):
    write_log(gateway.log, home)
    gateway.config.write_text(f'log = "{gateway.log}"\naction = "list"\n')
    fleet.release("loud", **EVERYTHING)
    assert "installed loud" in gateway.update()


def test_the_trial_reads_only_the_end_of_a_long_log(gateway, home, monkeypatch):
    write_log(gateway.log, [home] * 6)
    monkeypatch.setattr(trial, "ROWS", 1000)
    blocks = trial._latest_blocks(gateway.log)
    assert 1000 <= sum(len(block.rows) for block in blocks) < 1000 + 4096 < 6 * len(home.rows)
    assert blocks[-1].rows["uid"][-1] == home.rows["uid"][-1]


def test_a_release_that_rots_on_the_disk_is_fetched_again(gateway):
    (gateway.shelf.current() / "classifier.onnx").write_bytes(b"")
    assert "installed one" in gateway.update()
    assert gateway.shelf.intact(gateway.shelf.read().releases[-1])


def test_update_needs_a_repository(gateway):
    assert "give --from and --trust" in gateway.refused("model", "update", "--config", gateway.config)


def test_show_says_what_and_why(fleet, gateway):
    shown = gateway("model", "show").output
    assert f"from the stable channel of {fleet.url}" in shown and "not running" in shown
