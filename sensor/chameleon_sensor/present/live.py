"""The page as the daemon serves it."""

import time
from pathlib import Path
from urllib.parse import urlencode

from msgspec.structs import replace

from chameleon_sensor.present.health import problems
from chameleon_sensor.present.page import FILE_DEVICES, FILE_INCIDENTS, Page, by_urgency, render
from chameleon_sensor.present.roster import Standing, troubled
from chameleon_sensor.present.snapshot import Snapshot
from chameleon_sensor.present.text import ago
from chameleon_sensor.records.incident import Incident
from chameleon_sensor.store.incidents import Query, current_incidents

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


def live_page(state: Path, query: dict[str, str]) -> str:
    snapshot = Snapshot(state)
    status = snapshot.status
    search = query.get("device", "").strip()
    more = query["more"] if query.get("more") in SIZES else ""
    most_incidents, most_devices = SIZES[more]

    with current_incidents(state) as view:
        unsettled = view.headlines(Query(status="open"))
        standings = snapshot.roster.standings(unsettled, status.clock)
        wanted = Query(limit=most_incidents)
        if search:
            standings = _found(standings, search)
            # The search itself too, for an address that has an incident but is no known device.
            wanted = replace(wanted, devices=(search.lower(), *(one.device.key for one in standings)))
        incidents: dict[str, Incident] = {}
        for tier in (
            replace(wanted, status="open", severity="high"),
            replace(wanted, status="open", severity="medium"),
            wanted,
        ):
            if len(incidents) < most_incidents:
                incidents |= {one.id: one for one in view.incidents(tier)}
        incident_count = view.count(wanted)
    shown = by_urgency(list(incidents.values()))[:most_incidents]

    longer = str(int(more or 0) + 1)
    cut = incident_count > len(shown) or len(standings) > most_devices
    return render(
        Page(
            clock=status.clock,
            source=status.log,
            suspects=troubled(unsettled, "suspect"),
            targets=troubled(unsettled, "target"),
            explanations=snapshot.explanations(shown),
            incident_count=incident_count,
            standings=standings[:most_devices],
            device_count=len(standings),
            live=True,
            facts=[
                ("Devices", f"{len(snapshot.roster.devices):,}"),
                ("Open alerts", f"{sum(one.alerts for one in unsettled):,}"),
                (
                    "Last connection",
                    ago(status.last_connection_at, time.time()) if status.last_connection_at else "none",
                ),
                ("Model", status.model),
            ],
            problems=problems(status),
            search=search,
            more=f"?{urlencode({'device': search, 'more': longer})}" if cut and longer in SIZES else None,
        )
    )
