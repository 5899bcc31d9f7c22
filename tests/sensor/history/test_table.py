from pathlib import Path

import pytest

from chameleon_sensor.bundle.load import load_bundle
from chameleon_sensor.bundle.manifest import STARTER
from chameleon_sensor.features.catalogue import NAMES
from chameleon_sensor.pipeline import Pipeline
from chameleon_sensor.read.block import Block
from tests.support.traffic import DEVICE, calls


def test_history_saved_in_format_1_opens_whole():
    """The file is `changes(full=True)` after `routine()` and `sweep(43200)`. Never regenerate it: migrate."""
    pipeline = Pipeline(load_bundle(STARTER))
    pipeline.restore([Path(__file__).with_name("format-1.bin").read_bytes()])
    (device,), (incident,) = pipeline.devices(), pipeline.open_incidents()
    assert (device.address, device.connections, device.habits[0].port) == (DEVICE, 544, 443)
    assert (incident.device, incident.kind, incident.severity, len(incident.connections)) == (
        DEVICE,
        "scan",
        "high",
        20,
    )
    features = dict(zip(NAMES, pipeline.feed(Block(calls(43200 + 60))).extracted.features[0], strict=True))
    assert features["known_seconds"] == pytest.approx(43260, abs=2)
    assert features["endpoint_count"] == pytest.approx(134, abs=1)
    assert features["dead_hours"] == pytest.approx(400, abs=2)
