import itertools
import json
import shutil

import pytest
from click.testing import CliRunner

from chameleon_sensor.bundle.manifest import STARTER
from chameleon_sensor.errors import UserError
from chameleon_sensor.update.index import head
from chameleon_sensor.update.refusal import Refused
from chameleon_sensor.update.source import Source
from chameleon_trainer.cli.main import main
from chameleon_trainer.publish.repository import HOSTED, Repository
from tests.support.cuts import cut_short
from tests.support.releases import Fleet, rule_bundle


@pytest.fixture
def fleet(tmp_path):
    with Fleet(tmp_path) as fleet:
        fleet.release("one")
        yield fleet


def pull(fleet, gateway="gateway"):
    """The stable version, after a gateway has verified and downloaded it."""
    source = Source(fleet.url, fleet.trust, fleet.folder / gateway)
    entry = head(source.index().releases, "stable")
    shutil.rmtree(fleet.folder / "pulled", ignore_errors=True)
    source.download(entry, fleet.folder / "pulled")
    return entry.version


def operate(fleet, *words, code=0):
    folders = "--work", fleet.repository.work, "--repository", fleet.repository.folder
    result = CliRunner().invoke(main, ["repository", *map(str, (*words, *folders))], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def test_keys_are_private_and_never_published(fleet):
    keys = fleet.repository.keys.folder
    assert len(list(keys.glob("*.pem"))) == 4
    assert not any(path.stat().st_mode & 0o077 for path in (keys, *keys.iterdir()))
    assert not any(b"PRIVATE" in file.read_bytes() for file in fleet.repository.folder.rglob("*.*"))
    with pytest.raises(UserError, match="would publish the keys"):
        Repository(fleet.repository.folder / "work", fleet.repository.folder)


def test_only_a_change_of_root_needs_the_root_key(fleet):
    offline = fleet.repository.keys.file("root").rename(fleet.folder / "offline.pem")
    fleet.release("two")
    assert pull(fleet) == "two"
    assert "--root-key" in operate(fleet, "renew-root", code=2)
    assert "not this repository's" in operate(
        fleet, "renew-root", "--root-key", fleet.repository.keys.file("targets"), code=2
    )
    assert "no unencrypted private key" in operate(fleet, "renew-root", "--root-key", fleet.trust, code=2)
    assert "Root 2 lasts" in operate(fleet, "renew-root", "--root-key", offline)
    assert pull(fleet) == "two"


@pytest.mark.parametrize("role", ["root", "targets", "snapshot", "timestamp"])
def test_old_and_new_gateways_follow_a_rotation(fleet, role):
    pull(fleet)
    old = fleet.repository.keys.file(role)
    operate(fleet, "rotate", role)
    operate(fleet, "renew-root")
    fleet.release("two")
    assert not old.exists()
    assert pull(fleet) == pull(fleet, "new gateway") == "two"


def test_a_lost_online_key_is_replaced_by_rotation(fleet):
    fleet.repository.keys.file("targets").unlink()
    with pytest.raises(UserError, match="repository rotate targets"):
        fleet.repository.renew()
    operate(fleet, "rotate", "targets")
    assert pull(fleet) == "one"


@pytest.mark.parametrize("change", ["publish", "rotate"])
def test_a_kill_at_any_step_leaves_it_valid_and_the_next_round_finishes(tmp_path, change):
    bundle, seen = rule_bundle(tmp_path / "two", "two"), set()
    for step in itertools.count(0, 2):
        with Fleet(tmp_path / str(step)) as fleet:
            fleet.release("one")
            repository = fleet.repository
            publishing, rotating = (repository.publish, bundle, "stable"), (repository.change_root, None, ["timestamp"])
            cut = cut_short(step, *(publishing if change == "publish" else rotating))
            before = pull(fleet)
            repository.renew()
            seen.add((before, pull(fleet), repository.keys.root().version))
            assert not list(repository.folder.rglob(".*"))
        if not cut:
            break
    published = {("one", "one", 1), ("one", "two", 1), ("two", "two", 1)}
    assert seen == (published if change == "publish" else {("one", "one", 1), ("one", "one", 2)})


def test_a_changed_published_file_is_repaired_and_never_signed(fleet):
    fleet.published(fleet.release("two"), "classifier.onnx").write_bytes(b"forged")
    with pytest.raises(Refused):
        pull(fleet)
    fleet.repository.renew()
    assert pull(fleet) == "two"
    shutil.rmtree(fleet.repository.folder)
    fleet.repository.renew()
    assert pull(fleet) == "two"


def test_another_trainers_repository_is_left_alone(fleet, tmp_path):
    with pytest.raises(UserError, match="published with keys that"):
        Repository(tmp_path / "other", fleet.repository.folder).renew()
    Repository(tmp_path / "other", tmp_path / "elsewhere").renew()
    with pytest.raises(UserError, match="was not signed from"):
        Repository(tmp_path / "other", fleet.repository.folder).renew()
    assert pull(fleet) == "one"


def test_the_folder_stays_small_and_any_release_can_come_back(fleet):
    versions = [fleet.release(f"v{number}").version for number in range(HOSTED + 2)]
    assert len(list(fleet.repository.folder.glob("targets/bundles/*"))) == HOSTED
    assert len(list(fleet.repository.folder.glob("metadata/*"))) == 8
    for version in versions:
        operate(fleet, "withdraw", version)
    assert pull(fleet) == "one"


def test_promotion_and_its_refusals(fleet):
    assert "one is stable already" in operate(fleet, "promote", code=2)
    for version in ("two", "three", "four"):
        fleet.release(version, "canary")
    operate(fleet, "withdraw", "four")
    assert "was withdrawn" in operate(fleet, "promote", "four", code=2)
    assert "three is now the stable release" in operate(fleet, "promote")
    assert "older than the stable release" in operate(fleet, "promote", "two", code=2)
    assert "no release 'five'" in operate(fleet, "withdraw", "five", code=2)
    assert pull(fleet) == "three"
    assert [line.split()[-1] for line in operate(fleet, "show").splitlines()[1:3]] == ["withdrawn", "live"]
    assert json.loads(operate(fleet, "show", "--json"))["expires"].keys() == {
        "root",
        "targets",
        "snapshot",
        "timestamp",
    }


def test_a_child_of_a_withdrawn_release_is_not_published(fleet, tmp_path):
    parent = fleet.repository.live("stable")
    fleet.repository.withdraw("one")
    with pytest.raises(UserError, match="live release changed"):
        fleet.repository.publish(rule_bundle(tmp_path / "child", "child"), "stable", after=parent)
    assert fleet.repository.live("stable") == STARTER
