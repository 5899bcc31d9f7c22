import numpy as np
import pytest

from chameleon_sensor.read.block import Label, Mark, Proto, State
from chameleon_trainer.simulate.devices import device


@pytest.fixture(scope="session")
def host():
    return device(np.random.default_rng(3), "appliance", span=2 * 86400, fresh=False)


@pytest.fixture(scope="session")
def check_plausible():
    """Rules that every row written by Zeek keeps."""

    def check(rows):
        assert len(np.unique(rows["uid"])) == len(rows)
        assert np.isin(rows["label"], (Label.BENIGN, Label.MALICIOUS)).all()
        assert len(set((rows["local_orig"] == Mark.UNSET).tolist())) <= 1
        assert np.array_equal(rows["ts"], np.round(rows["ts"], 3))
        assert (rows["duration"] >= 0).all()
        for side in ("orig", "resp"):
            packets, size, payload = (rows[f"{side}_{name}"] for name in ("pkts", "ip_bytes", "bytes"))
            for counts in (packets, size, payload):
                assert np.array_equal(counts, np.abs(np.round(counts)))
            assert (size + 1 >= payload + 20 * packets).all()
            assert not size[packets == 0].any()
        silent = rows[rows["state"] == State.S0]
        assert not silent["resp_pkts"].any()
        assert not silent["service"][silent["proto"] == Proto.TCP].any()
        assert (rows["resp_pkts"][rows["state"] == State.SF] > 0).all()
        assert not rows["duration"][rows["orig_pkts"] + rows["resp_pkts"] <= 1].any()

    return check
