"""Rows for the pipeline, built directly, and ways to look at what it makes of them."""

import numpy as np

from chameleon_sensor.bundle.load import load_bundle
from chameleon_sensor.bundle.manifest import STARTER
from chameleon_sensor.features.catalogue import NAMES
from chameleon_sensor.features.extract import Extractor
from chameleon_sensor.pipeline import DEFAULT_POLICY, Pipeline, in_order
from chameleon_sensor.read.block import ROW, Block, Proto, State
from chameleon_sensor.records.address import pack

START = 1_800_000_000
DEVICE, CLOUD = "192.168.1.20", "52.1.2.3"
ANSWERED = {"state": State.SF, "history": b"ShADadFf", "duration": 0.5, "orig_pkts": 9, "orig_ip_bytes": 1100}
ANSWERED |= {"resp_pkts": 8, "resp_ip_bytes": 4200, "proto": Proto.TCP, "resp_p": 443}
UNANSWERED = {"state": State.S0, "history": b"S", "duration": 0, "orig_pkts": 1, "orig_ip_bytes": 40}
UNANSWERED |= {"resp_pkts": 0, "resp_ip_bytes": 0}


def calls(times, orig=DEVICE, resp=CLOUD, **fields):
    """Answered HTTPS connections at so many seconds after START. An end is one address, or one for each row."""
    times = np.atleast_1d(times)
    rows = np.zeros(len(times), ROW)
    rows["ts"], rows["orig_p"] = START + times, 32768 + np.arange(len(rows)) % 28000
    rows["uid"] = [f"C{time:.3f}" for time in times]
    for end, addresses in (("orig", orig), ("resp", resp)):
        halves = np.array([pack(each) for each in np.atleast_1d(addresses)], np.uint64)
        rows[f"{end}_hi"], rows[f"{end}_lo"] = halves.T
    for name, value in (ANSWERED | fields).items():
        rows[name] = value
    return rows


def strangers(count, first=11):
    return [f"{first + n % 80}.{n // 80 % 256}.{n // 20480}.{n * 7 % 250 + 1}" for n in range(count)]


def routine(hours=12, **fields):
    return calls(np.arange(0, hours * 3600, 300), **fields)


def sweep(second, count=400, pause=0.05, **fields):
    return calls(second + pause * np.arange(count), resp=strangers(count), **UNANSWERED | {"resp_p": 23} | fields)


def merged(*parts):
    rows = np.concatenate([part.view(f"V{ROW.itemsize}") for part in parts]).view(ROW)
    return rows.take(np.argsort(rows["ts"] + rows["duration"], kind="stable"))


def joined(*parts):
    return np.concatenate([part.view(f"V{ROW.itemsize}") for part in parts]).view(ROW)


def features_of(rows, networks=()):
    return dict(zip(NAMES, Extractor(networks).extract(rows).features.T, strict=True))


def fed(rows, policy=DEFAULT_POLICY, names=None):
    pipeline = Pipeline(load_bundle(STARTER), policy)
    pipeline.feed(Block(rows, names or {}))
    return pipeline


def alerts_of(rows, policy=DEFAULT_POLICY):
    return [incident for incident in in_order(fed(rows, policy).incidents()) if incident.alerts]
