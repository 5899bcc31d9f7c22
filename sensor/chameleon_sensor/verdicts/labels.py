"""Finds the rows of an incident in Zeek's logs. An incident cites only twenty; its behaviours describe the rest."""

import numpy as np
from numpy.typing import NDArray

from chameleon_sensor.present.text import seconds_of
from chameleon_sensor.read.block import Label, Proto, Rows
from chameleon_sensor.read.hashing import mix
from chameleon_sensor.read.names import name_key
from chameleon_sensor.records.address import pack, pack_mac
from chameleon_sensor.records.incident import Behaviour, Incident
from chameleon_sensor.store.decisions import Verdict

Mask = NDArray[np.bool_]


def _has_address(rows: Rows, end: str, address: str) -> Mask:
    high, low = pack(address)
    found: Mask = (rows[f"{end}_lo"] == low) & (rows[f"{end}_hi"] == high)
    return found


def is_device(rows: Rows, end: str, incident: Incident) -> Mask:
    """Where that end, `orig` or `resp`, is the incident's device: by MAC in the rows that have one."""
    by_address = _has_address(rows, end, incident.device)
    if not incident.mac:
        return by_address
    macs = rows[f"{end}_mac"]
    return np.where(macs == 0, by_address, macs == pack_mac(incident.mac))


class Labeller:
    """Takes a device's rows in the log's order."""

    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict
        self.incident = incident = verdict.incident
        self.label = Label.BENIGN if verdict.outcome == "dismissed" else Label.MALICIOUS
        self.start = min([seconds_of(incident.evidence.first_seen), *(one.ts for one in incident.evidence.cited)])
        self.end = seconds_of(incident.last_seen) + 1  # it is rounded down
        self._own, self._other = ("orig", "resp") if incident.role == "suspect" else ("resp", "orig")
        self._cited = [uid.encode() for uid in incident.connections if uid]
        self._familiar: set[int] = set()  # endpoints that had answered before the incident

    def mark(self, rows: Rows) -> Mask:
        """Which of these rows the verdict is about."""
        own = is_device(rows, self._own, self.incident)
        before = rows["ts"] + rows["duration"] < self.start
        endpoints = mix(rows[f"{self._other}_hi"], rows[f"{self._other}_lo"], rows["resp_p"])
        self._familiar.update(endpoints[own & before & (rows["resp_bytes"] > 0)].tolist())
        during = own & ~before & (rows["ts"] < self.end)
        marked: Mask = np.isin(rows["uid"], self._cited) & ~before
        if during.any():
            # "Many hosts on tcp/443" must not take in the device's own cloud service.
            strange = np.array([endpoint not in self._familiar for endpoint in endpoints.tolist()])
            for behaviour in self.incident.evidence.behaviours:
                exact = bool(behaviour.peer or behaviour.peer_name) and behaviour.port is not None
                marked |= during & self._fits(rows, behaviour) & (exact | strange)
        return marked

    def _fits(self, rows: Rows, behaviour: Behaviour) -> Mask:
        fits: Mask = rows["proto"] == Proto[behaviour.proto.upper()].value
        if behaviour.port is not None and behaviour.proto in ("tcp", "udp"):
            fits &= rows["resp_p"] == behaviour.port
        peers = [_has_address(rows, self._other, behaviour.peer)] if behaviour.peer else []
        if behaviour.peer_name:
            peers.append(rows["peer_name"] == name_key(behaviour.peer_name))
        if peers:
            fits &= np.logical_or.reduce(peers)
        return fits
