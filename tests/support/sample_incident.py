"""A numbered series of incidents, for tests of what stores and carries them."""

from tests.support.records import make_incident

START = 1_800_000_000


def incident(number=1, **changes):
    """Higher numbers are later, and on other devices."""
    usual = {"device": f"192.168.1.{number % 250 + 1}", "severity": "medium", "revision": 5}
    return make_incident(number, at=START + 60 * number - 1600, **usual | changes)
