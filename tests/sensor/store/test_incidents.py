from contextlib import closing

import msgspec
import pytest

from chameleon_sensor.errors import UserError
from chameleon_sensor.outputs.live import LiveServer
from chameleon_sensor.store.decisions import add_verdict
from chameleon_sensor.store.incidents import (
    Query,
    count_incidents,
    find_incident,
    headline,
    read_headlines,
    read_incidents,
    stream_lines,
)
from chameleon_sensor.store.writer import Writer
from tests.support.sample_incident import incident

STORED = {
    1: incident(1, id="ab01", severity="low", name="Porch Cam", mac="02:00:00:00:00:01"),
    2: incident(2, id="ab02", status="closed", kind="flood", role="target"),
    3: incident(3, id="cd03", severity="high"),
}


@pytest.fixture
def state(tmp_path):
    folder = tmp_path / ("deeper than a socket's name may be, and with ? # % in it" * 2)
    with closing(Writer(folder)) as writer:
        writer.save(STORED.values())
    return folder


@pytest.mark.parametrize(
    ("query", "found"),
    [
        (Query(), [3, 2, 1]),
        (Query(limit=2), [3, 2]),
        (Query(id="AB"), [2, 1]),
        (Query(id="%"), []),
        (Query(device="porch cam"), [1]),
        (Query(device="02:00:00:00:00:01"), [1]),
        (Query(device=STORED[3].device), [3]),
        (Query(device="' OR 1 --"), []),
        (Query(devices=("02:00:00:00:00:01", STORED[3].device), status="open"), [3, 1]),
        (Query(devices=()), []),
        (Query(severity="medium"), [3, 2]),
        (Query(severity="medium", status="open"), [3]),
        (Query(role="target", kind="flood"), [2]),
        (Query(since=STORED[2].last_seen), [3, 2]),
    ],
)
def test_queries(state, query, found):
    assert read_incidents(state, query) == [STORED[number] for number in found]
    assert read_headlines(state, query) == [headline(STORED[number]) for number in found]
    assert list(stream_lines(state, query)) == [msgspec.json.encode(STORED[number]) for number in found]
    assert count_incidents(state, query) == (3 if query.limit else len(found))


def test_a_prefix_must_mean_one_incident(state):
    assert find_incident(state, "c") == STORED[3]
    for prefix, complaint in ("ab", "several"), ("ff", "no incident"), ("", "no incident"):
        with pytest.raises(UserError, match=complaint):
            find_incident(state, prefix)


def test_what_the_daemon_has_not_stored_yet_is_read_too(state):
    grown, stale, new = incident(1, id="ab01", revision=6), incident(3, id="cd03", revision=4), incident(4)
    with closing(LiveServer(state, {"incidents": lambda: [grown, stale, new]})) as server:
        server.start()
        assert read_incidents(state, Query(severity="medium")) == [new, STORED[3], STORED[2], grown]
    assert count_incidents(state) == 3


def test_a_verdict_closes_an_incident_without_the_daemon(state):
    add_verdict(state, STORED[3], "resolved")
    assert read_incidents(state, Query(status="open")) == [STORED[1]]
    assert find_incident(state, "cd").status == "closed"


def test_a_reader_that_has_paused_does_not_keep_the_daemon_from_starting(state):
    lines = stream_lines(state)
    next(lines)
    with closing(Writer(state)) as writer:
        writer.save([incident(4)])
    assert len(list(lines)) == 2
