"""Whatever goes wrong on the way from the repository, the old model stays and the cause is told."""

import shutil
import time
from types import SimpleNamespace

import pytest

from chameleon_sensor.update import source
from chameleon_sensor.update.metrics import UpdateCollector
from chameleon_trainer.publish import keys, repository
from tests.support.releases import Fleet


def changed(name):
    def fault(fleet, entry, **_):
        file = fleet.published(entry, name)
        file.write_bytes(file.read_bytes()[::-1])

    return fault


def misbehaving(manner, part=".onnx"):
    return lambda fleet, **_: fleet.misbehave(manner, part)


def changed_list(fleet, **_):
    file = max(fleet.repository.folder.glob("metadata/*.targets.json"))
    file.write_bytes(file.read_bytes().replace(b'"two"', b'"owt"'))


def web_page(fleet, **_):
    (fleet.repository.folder / "metadata/timestamp.json").write_text("<html>\x1b[2J Please log in</html>")


def wrong_key(fleet, **_):
    with Fleet(fleet.folder / "other") as other:
        other.release("forged")
    other.trust.unlink()
    shutil.copytree(other.repository.folder, fleet.repository.folder, dirs_exist_ok=True)


def retired_key(fleet, **_):
    """Whoever still has the old keys signs a newer release, after the root has disowned them."""
    shutil.copytree(fleet.repository.work, fleet.folder / "stolen/work")
    fleet.repository.change_root(None, ["targets", "snapshot", "timestamp"])
    with Fleet(fleet.folder / "stolen") as thief:
        thief.release("forged")
    shutil.copytree(thief.repository.folder, fleet.repository.folder, dirs_exist_ok=True)


def expired(role):
    def fault(fleet, monkeypatch, **_):
        monkeypatch.setitem(keys.LIFETIME_DAYS, role, -1)
        fleet.repository.change_root(None)

    return fault


def clock_behind(monkeypatch, **_):
    monkeypatch.setattr(source, "time", SimpleNamespace(time=lambda: 86400.0, monotonic=time.monotonic))


def too_large(monkeypatch, **_):
    monkeypatch.setattr(source, "MAX_FILE_BYTES", 100)


def newer_sensor(fleet, monkeypatch, **_):
    monkeypatch.setattr(repository, "own_version", lambda: (99, 1))
    fleet.release("three")


FAULTS = {
    "changed model": (changed("classifier.onnx"), "tampered", "not what was signed"),
    "changed manifest": (changed("manifest.json"), "tampered", "not what was signed"),
    "changed list of releases": (changed_list, "tampered", "not what was signed"),
    "web page": (web_page, "tampered", "not what was signed"),
    "wrong key": (wrong_key, "signature", "not signed by the trusted keys"),
    "retired key": (retired_key, "signature", "not signed by the trusted keys"),
    **{f"expired {role}": (expired(role), "expired", "set the clock") for role in keys.LIFETIME_DAYS},
    "clock behind": (clock_behind, "clock", "says 1970-01-02"),
    "endless model": (misbehaving("endless"), "oversized", "more bytes"),
    "endless timestamp": (misbehaving("endless", "timestamp"), "oversized", "more bytes"),
    "large model": (too_large, "oversized", "is over"),
    "dripping model": (misbehaving("drip"), "stalled", "stalled"),
    "silent server": (misbehaving("silent", "/"), "stalled", "stalled"),
    "torn download": (misbehaving("torn"), "unreachable", "cannot download"),
    "server error": (misbehaving("error", "/"), "unreachable", "HTTP 503"),
    "server down": (lambda fleet, **_: fleet.stop(), "unreachable", "Connection refused"),
    "newer sensor": (newer_sensor, "incompatible", "needs sensor 99.1"),
    "unknown feature": (lambda fleet, **_: fleet.release("three", feature="aura"), "incompatible", "three needs"),
}


def failing(gateway):
    samples = (sample for family in UpdateCollector(gateway.shelf).collect() for sample in family.samples)
    return [sample.labels["cause"] for sample in samples if sample.name == "chameleon_update_failed" and sample.value]


@pytest.mark.parametrize(("fault", "cause", "words"), FAULTS.values(), ids=FAULTS)
def test_a_fault_leaves_the_old_model(fleet, gateway, monkeypatch, fault, cause, words):
    if cause == "stalled":
        monkeypatch.setattr(source, "STALL_SECONDS", 0.5)
    success = gateway.shelf.read().last_success
    fault(fleet=fleet, entry=fleet.release("two"), monkeypatch=monkeypatch)
    message = gateway.update(code=2)
    assert f"({cause})" in message and words in message and message.strip().isprintable()
    assert (gateway.version, failing(gateway)) == ("one", [cause])
    assert gateway.shelf.read().last_success == success
    assert len(list(gateway.shelf.folder.glob("**/*.onnx"))) == 2


def test_an_older_repository_is_refused_until_the_newer_is_back(fleet, gateway):
    timestamp = fleet.repository.folder / "metadata/timestamp.json"
    old = timestamp.read_bytes()
    fleet.release("two")
    gateway.update()
    timestamp.write_bytes(old)
    assert "older than was seen before" in gateway.update(code=2)
    assert (gateway.version, failing(gateway)) == ("two", ["older"])
    fleet.repository.renew()
    assert "two is already current" in gateway.update()
    assert failing(gateway) == []


@pytest.mark.parametrize(
    ("option", "value", "words"),
    [
        ("--from", "/srv/models", "no http:// or https:// address"),
        ("--from", "http://[", "is no address"),
        ("--from", "http://me:secret@127.0.0.1", "holds a login"),
        ("--trust", "/no/such/root.json", "No such file"),
        ("--trust", __file__, "no valid root"),
    ],
)
def test_bad_settings_are_named(gateway, option, value, words):
    message = gateway.update(option, value, code=2)
    assert words in message and "secret" not in message


def test_a_root_saved_by_an_editor_is_the_same_root(fleet, gateway, tmp_path):
    saved = tmp_path / "root.json"
    saved.write_bytes(b"\xef\xbb\xbf" + fleet.trust.read_bytes() + b"\r\n")
    assert "already current" in gateway.update("--trust", saved, "--from", f"{fleet.url}/")
    assert len(list(gateway.shelf.folder.glob("trusted/*"))) == 1
