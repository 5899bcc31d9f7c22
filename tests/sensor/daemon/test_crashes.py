"""Random appends, rotations and kills lose and repeat nothing. CHAMELEON_CRASH_ROUNDS=200 runs more of them."""

import json
import os
import random
import signal
import time

import pytest

from chameleon_sensor.bundle.load import load_bundle
from chameleon_sensor.bundle.manifest import STARTER
from chameleon_sensor.pipeline import Pipeline
from chameleon_sensor.read.logs import read_logs
from chameleon_sensor.read.write import format_header, format_rows
from chameleon_sensor.store.incidents import read_headlines, read_incidents
from chameleon_sensor.store.status import read_devices, read_status
from chameleon_trainer.simulate.site import site
from tests.support.daemon import Daemon
from tests.support.fake_zeek import FakeZeek

HEADER = format_header(extras=True)


def scanned(path, lines):
    """The incidents and devices of one pass over the lines."""
    path.write_bytes(HEADER + b"".join(lines))
    pipeline = Pipeline(load_bundle(STARTER))
    for block in read_logs([path]):
        pipeline.feed(block)
    return {one.id: one for one in pipeline.incidents()}, pipeline.devices()


@pytest.mark.parametrize("seed", range(int(os.environ.get("CHAMELEON_CRASH_ROUNDS", 3))))
def test_the_incidents_are_those_of_one_pass(tmp_path, seed):
    chance = random.Random(seed)
    infected = ["fast-scan", "guess-many", "dead-control"]
    home = site(seed, 4, 0.6, infected=infected, identities=seed % 2, attack_rows=1500, onsets=(0.1, 0.9))
    lines = b"".join(format_rows(block, extras=True) for block in home.blocks()).splitlines(keepends=True)
    incidents, devices = scanned(tmp_path / "whole.log", lines)
    assert any(one.alerts for one in incidents.values())

    zeek = FakeZeek(tmp_path, header=HEADER, seed=seed)
    zeek.write(lines[0])
    revisions = {}
    with Daemon(tmp_path, zeek.log) as daemon:
        daemon.start()
        for _ in zeek.play(lines[1:]):
            time.sleep(chance.choice([0, 0, 0.01, 0.05, 0.25]) * chance.random())
            draw = chance.random()
            if daemon.process.returncode is not None:
                if draw < 0.25:
                    daemon.launch() if draw < 0.05 else daemon.start()
            elif draw < 0.04:
                assert daemon.stop(signal.SIGKILL) == -signal.SIGKILL, daemon.output
                stored = {one.id: one.revision for one in read_headlines(daemon.state)}
                assert all(stored[key] >= revision for key, revision in revisions.items())
                revisions = stored
            elif draw < 0.1 and "Serving" in daemon.output:
                daemon.process.send_signal(signal.SIGHUP)  # a checkpoint in the middle of a file
            assert "Traceback" not in daemon.output, daemon.output
        zeek.close()

        daemon.stop(signal.SIGKILL)
        daemon.start()
        daemon.wait_for(lambda: read_devices(daemon.state) == devices and not read_status(daemon.state).lag_bytes, 30)
        assert daemon.stop() == 0
    assert read_devices(daemon.state) == devices  # their counts show a line that was lost or read twice
    assert {one.id: one for one in read_incidents(daemon.state)} == incidents
    assert read_status(daemon.state).gaps == 0
    noticed = {json.loads(line)["id"] for line in (daemon.state / "notices.jsonl").read_bytes().splitlines()}
    assert noticed == {key for key, one in incidents.items() if one.alerts}
