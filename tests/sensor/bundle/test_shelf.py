import itertools
import os

import pytest

from chameleon_sensor.bundle.manifest import STARTER, read_manifest
from chameleon_sensor.bundle.shelf import KEPT, Release, Shelf, digest
from chameleon_sensor.errors import UserError
from tests.support.cuts import cut_short
from tests.support.releases import rule_bundle


def install(shelf, version):
    with shelf.checking() as incoming:
        bundle = rule_bundle(incoming / "bundle", version)
        shelf.install(bundle, Release(version, digest(bundle), 0, "", "stable", ""))


def test_a_power_cut_at_any_step_leaves_a_whole_model(tmp_path):
    seen = set()
    for step in itertools.count():
        shelf = Shelf(tmp_path / str(step))
        install(shelf, "old")
        if not cut_short(step, install, shelf, "new"):
            break
        shelf.recover()
        contents = shelf.read()
        assert shelf.intact(contents.releases[-1])
        seen.add((contents.releases[-1].version, contents.check and contents.check.cause))
        install(shelf, "next")
        assert {file.name for file in shelf.folder.iterdir()} == {"bundles", "shelf.json", "check.lock", "shelf.lock"}
    assert {("old", "interrupted"), ("new", "interrupted")} <= seen


def test_only_the_last_few_releases_are_kept(tmp_path):
    shelf, stamps = Shelf(tmp_path), set()
    for number in range(KEPT + 2):
        install(shelf, str(number))
        stamps.add(shelf.stamp())
    assert len(stamps) == KEPT + 2
    assert len(list(shelf.folder.glob("bundles/*"))) == KEPT


def test_a_rejected_release_gives_way_to_the_one_before(tmp_path):
    shelf = Shelf(tmp_path)
    install(shelf, "old")
    install(shelf, "new")
    shelf.reject(shelf.current(), "it does not load")
    assert (read_manifest(shelf.current()).version, shelf.read().check.cause) == ("old", "damaged")


@pytest.mark.parametrize(
    ("content", "words"), [("", "is damaged"), ("[]", "is damaged"), ('{"format": 9}', "format 9")]
)
def test_a_shelf_that_cannot_be_read_means_the_starter(tmp_path, content, words):
    shelf = Shelf(tmp_path)
    install(shelf, "one")
    (shelf.folder / "shelf.json").write_text(content)
    assert shelf.current() == STARTER
    with pytest.raises(UserError, match=words):
        shelf.read()


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to give a folder away")
def test_what_root_installs_belongs_to_the_service(tmp_path):
    os.chown(tmp_path, 4321, 4321)
    install(Shelf(tmp_path), "one")
    assert {path.stat().st_uid for path in tmp_path.rglob("*")} == {4321}
