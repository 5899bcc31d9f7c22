"""The page as the daemon serves it."""

import time
from pathlib import Path
from urllib.parse import urlencode

from chameleon_sensor.present.health import problems
from chameleon_sensor.present.page import FILE_DEVICES, FILE_INCIDENTS, Page, by_urgency, render
from chameleon_sensor.present.roster import troubled
from chameleon_sensor.present.snapshot import Snapshot
from chameleon_sensor.present.text import ago
from chameleon_sensor.records.device import Device
from chameleon_sensor.store.incidents import Query, count_incidents, read_incidents

# How many incidents and devices the page holds, by its `more` parameter.
SIZES = {"": (20, 100), "1": (100, 500), "2": (FILE_INCIDENTS, FILE_DEVICES)}


def _fits(device: Device, search: str) -> bool:
    return any(search.casefold() in known.casefold() for known in (device.address, device.mac, device.name) if known)


def live_page(state: Path, query: dict[str, str]) -> str:
    snapshot = Snapshot(state)
    status = snapshot.status
    search = query.get("device", "").strip()
    more = query["more"] if query.get("more") in SIZES else ""
    most_incidents, most_devices = SIZES[more]

    unsettled, standings = snapshot.unsettled, snapshot.standings
    wanted = None
    if search:
        standings = [one for one in standings if _fits(one.device, search)]
        exact = [one for one in standings if search in (one.device.address, one.device.key, one.device.name)]
        standings = exact or standings
        wanted = standings[0].device.key if len(standings) == 1 else search
    alerts = read_incidents(state, Query(device=wanted, status="open", severity="medium", limit=most_incidents))
    newest = read_incidents(state, Query(device=wanted, limit=most_incidents))
    shown = by_urgency(list({one.id: one for one in (*alerts, *newest)}.values()))[:most_incidents]
    incident_count = count_incidents(state, Query(device=wanted))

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
