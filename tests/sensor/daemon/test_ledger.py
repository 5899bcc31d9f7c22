from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from chameleon_sensor.daemon.ledger import Ledger
from chameleon_sensor.records.incident import QUIET_SECONDS
from chameleon_sensor.store.writer import Writer
from tests.support.sample_incident import START, incident


@pytest.fixture
def ledger(tmp_path):
    """As after a crash: one incident is stored open at revision 5, and one closed."""
    with closing(Writer(tmp_path)) as writer:
        writer.save([incident(1), incident(2, status="closed")])
        yield Ledger(writer)


@pytest.mark.parametrize(
    ("reported", "kept"),
    [
        (incident(1, revision=2, severity="low"), None),
        (incident(1), None),
        (incident(2, revision=3), None),
        (incident(2, status="closed"), None),
        (incident(1, revision=6, summary="More."), incident(1, revision=6, summary="More.")),
        # A replay that has taken another course.
        (incident(1, revision=3, severity="high"), incident(1, revision=6, severity="high")),
        (incident(1, revision=3, status="closed"), incident(1, revision=6, status="closed")),
        (incident(1, revision=9, severity="low", detected_at="earlier"), incident(1, revision=9)),
    ],
)
def test_a_replay_neither_doubles_nor_regresses(ledger, reported, kept):
    assert [change.incident for change in ledger.enter([reported])] == ([kept] if kept else [])
    assert ledger.alerts == 0


def test_a_scrape_may_meet_the_replay_of_a_closed_incident(ledger):
    with ThreadPoolExecutor() as other_thread:
        assert other_thread.submit(ledger.enter, [incident(2, revision=3)]).result() == []


def test_only_the_first_arrival_at_medium_counts(ledger):
    steps = [incident(3, revision=n, severity=level) for n, level in enumerate(["low", "medium", "medium", "high"])]
    assert [change.rose for change in ledger.enter(steps)] == [True, True, False, True]
    assert ledger.alerts == 1


def test_an_incident_that_no_replay_meets_again_still_closes(ledger):
    late = START + 100 + QUIET_SECONDS
    assert ledger.abandoned(START + 100, (), list) == []
    assert ledger.abandoned(late, (), lambda: [incident(1)]) == []
    assert ledger.abandoned(START, {incident(1).id}, list) == ledger.abandoned(late, (), list)
    (change,) = ledger.enter(ledger.abandoned(late, (), list))
    assert (change.incident, ledger.open) == (incident(1, status="closed", revision=6), {})
