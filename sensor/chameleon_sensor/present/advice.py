"""What each kind of incident is called in plain words, and what to do about it."""

from chameleon_sensor.records.incident import Incident, Kind, Role

TITLES: dict[Role, dict[Kind, str]] = {
    "suspect": {
        "scan": "Scanning for other machines",
        "brute-force": "Guessing passwords",
        "command-and-control": "Calling an unfamiliar server",
        "flood": "Flooding another machine",
        "exfiltration": "Sending out unusual data",
        "anomaly": "Behaving unlike itself",
    },
    "target": {
        "scan": "Being scanned",
        "brute-force": "Having its password guessed",
        "command-and-control": "Being called by an unfamiliar host",
        "flood": "Being flooded",
        "exfiltration": "Having data taken from it",
        "anomaly": "Receiving unusual traffic",
    },
}

_INNOCENT: dict[Kind, str] = {
    "scan": "Did you run a scanner, a discovery app or file sharing on it?",
    "brute-force": "Does it run a job that logs in somewhere, perhaps with an outdated password?",
    "command-and-control": "Did you give it a new app, cloud service or VPN? Look up who owns the peer.",
    "flood": "Did you run a speed test or a load test from it?",
    "exfiltration": "Did you start a backup, an upload or remote viewing on it?",
    "anomaly": "Did you update it, reset it or change its settings?",
}
_CLEAN_UP = (
    "If not, take it off the network: unplug it, or block it at your router.",
    "Reset it to factory settings, update its firmware and set a new password. A reboot alone lets malware back in.",
    "Remove any port forward or UPnP rule that leads to it.",
)
_DEFEND = (
    "This device is the victim. Nothing here says that it is infected.",
    "If the traffic comes from one of your own devices, look at that one.",
    "If it comes from outside, remove any port forward or UPnP rule that leads here, and use a VPN instead.",
)


def next_steps(incident: Incident) -> list[str]:
    if incident.role == "target":
        if incident.kind == "flood":
            return [*_DEFEND, "If the flood fills your line, only your internet provider can stop it."]
        return [*_DEFEND, "Make sure that it has a password of its own and current firmware."]
    if not incident.alerts:
        return [_INNOCENT[incident.kind], "The evidence is weak so far. If it grows, this becomes an alert."]
    return [_INNOCENT[incident.kind], *_CLEAN_UP]
