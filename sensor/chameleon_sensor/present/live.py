"""The page as the daemon serves it."""

import time
from pathlib import Path
from urllib.parse import urlencode

from msgspec.structs import replace

from chameleon_sensor.present.health import gist, problems
from chameleon_sensor.present.page import FILE_DEVICES, FILE_INCIDENTS, Page, render
from chameleon_sensor.present.roster import Standing
from chameleon_sensor.present.snapshot import Snapshot
from chameleon_sensor.present.text import ago
from chameleon_sensor.records.incident import Incident
from chameleon_sensor.store.incidents import Headline, Query, View, current_incidents

# How many incidents and devices the page holds, by its `more` parameter.
SIZES = {"": (20, 100), "1": (100, 500), "2": (FILE_INCIDENTS, FILE_DEVICES)}


def _found(standings: list[Standing], search: str) -> list[Standing]:
    """The devices that have this address, MAC or name; failing that, those that have it as a part."""
    wanted = search.casefold()
    texts = [
        (one, [known.casefold() for known in (one.device.address, one.device.mac, one.device.name) if known])
        for one in standings
    ]
    exact = [one for one, known in texts if wanted in known]
    return exact or [one for one, known in texts if any(wanted in text for text in known)]


def _most_urgent(view: View, wanted: Query, unreviewed: list[Headline]) -> list[Incident]:
    """Open alerts by severity, then those that await a verdict, then the newest of the rest."""
    room = wanted.limit or 0
    tiers = [replace(wanted, status="open", severity=severity) for severity in ("high", "medium")]
    if unreviewed:
        tiers.append(replace(wanted, severity="medium", since=min(one.last_seen for one in unreviewed)))
    incidents: dict[str, Incident] = {}
    for tier in (*tiers, wanted):
        if len(incidents) < room:
            incidents |= {one.id: one for one in view.incidents(tier)}
    return list(incidents.values())[:room]


def live_page(state: Path, query: dict[str, str]) -> str:
    snapshot = Snapshot(state)
    status = snapshot.status
    search = query.get("device", "").strip()
    more = query["more"] if query.get("more") in SIZES else ""
    most_incidents, most_devices = SIZES[more]

    with current_incidents(state) as view:
        current, unreviewed = snapshot.outstanding(view)
        standings = snapshot.roster.standings(current, unreviewed, status.clock)
        wanted = Query(limit=most_incidents)
        if search:
            standings = _found(standings, search)
            # The search itself too, for an address that has an incident but is no known device.
            wanted = replace(wanted, devices=(search.lower(), *(one.device.key for one in standings)))
        shown = _most_urgent(view, wanted, unreviewed)
        incident_count = view.count(wanted)

    found = problems(status)
    longer = str(int(more or 0) + 1)
    cut = incident_count > len(shown) or len(standings) > most_devices
    return render(
        Page(
            clock=status.clock,
            source=status.log,
            gist=gist(current, unreviewed, blind=bool(found)),
            explanations=snapshot.explanations(shown),
            incident_count=incident_count,
            standings=standings[:most_devices],
            device_count=len(standings),
            live=True,
            facts=[
                ("Devices", f"{len(snapshot.roster.devices):,}"),
                ("Open alerts", f"{sum(one.alerts for one in current):,}"),
                *([("To review", f"{len(unreviewed):,}")] if unreviewed else []),
                (
                    "Last connection",
                    ago(status.last_connection_at, time.time()) if status.last_connection_at else "none",
                ),
                ("Model", status.model),
            ],
            problems=found,
            search=search,
            more=f"?{urlencode({'device': search, 'more': longer})}" if cut and longer in SIZES else None,
        )
    )
