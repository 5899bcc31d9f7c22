"""The devices inside captures: those to graft attacks into, and the attackers to graft from."""

import numpy as np

from chameleon_sensor.features.extract import Extractor
from chameleon_sensor.read.block import Label, Rows
from chameleon_sensor.records.address import unpack
from chameleon_trainer.data.captures import Capture, originators
from chameleon_trainer.simulate.addresses import is_at
from chameleon_trainer.simulate.host import Host
from chameleon_trainer.simulate.order import select

MOST_DEVICES = 60  # of one capture
_LEAST_ROWS = 30
_PIECE = 1 << 16


def _opened_by_devices(capture: Capture) -> Rows:
    extractor, rows = Extractor(capture.networks), capture.rows
    pieces = [extractor.extract(rows[start : start + _PIECE]).outbound for start in range(0, len(rows), _PIECE)]
    return select(rows, np.concatenate(pieces))


def _host(rows: Rows, address: str) -> Host:
    return Host(select(rows, is_at(rows, "orig", address) | is_at(rows, "resp", address)), address)


def clean_hosts(capture: Capture) -> list[Host]:
    """The busiest devices of a harmless capture, each with its own rows."""
    if capture.device:
        return [Host(capture.rows, capture.device)]
    addresses = originators(_opened_by_devices(capture), _LEAST_ROWS)
    return [_host(capture.rows, address) for address in addresses[:MOST_DEVICES]]


def attackers(capture: Capture) -> list[Host]:
    """The devices that opened malicious connections, each with just those."""
    rows = _opened_by_devices(capture)
    rows = select(rows, rows["label"] == Label.MALICIOUS)
    addresses = [capture.device] if capture.device else originators(rows)[:MOST_DEVICES]
    found = [Host(select(rows, is_at(rows, "orig", address)), address) for address in addresses]
    return [host for host in found if len(host.rows)]


def victim(capture: Capture) -> list[Host]:
    """The device that a flood was aimed at, if the capture has a malicious row."""
    rows = select(capture.rows, capture.rows["label"] == Label.MALICIOUS)
    if not len(rows):
        return []
    middle = rows[np.argsort(rows["resp_lo"])[len(rows) // 2]]
    return [Host(rows, capture.device or unpack(int(middle["resp_hi"]), int(middle["resp_lo"])))]
