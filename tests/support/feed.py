"""A feed folder to put files in, and the trainer's view of it."""

import os
import time

import numpy as np

from chameleon_sensor.read.block import ROW, Block, Label, Proto, State
from chameleon_sensor.read.write import write_log
from chameleon_sensor.records.address import pack
from chameleon_trainer.feed.dataset import Dataset
from chameleon_trainer.feed.intake import Intake
from chameleon_trainer.feed.storage import Storage

START = 1_800_000_000
PCAP_HEADER = bytes.fromhex("d4c3b2a1 02000400 00000000 00000000 ffff0000 01000000")


def calls(count, start=0, *, every=60, device="192.168.1.9", peer="203.0.113.5", port=443, size=900, label=Label.NONE):
    """A device's regular, answered connections to one endpoint."""
    rows = np.zeros(count, ROW)
    rows["ts"], rows["duration"] = START + start + every * np.arange(count), 0.5
    (rows["orig_hi"], rows["orig_lo"]), (rows["resp_hi"], rows["resp_lo"]) = pack(device), pack(peer)
    rows["orig_p"], rows["resp_p"] = 40000 + (rows["ts"] - START) * 4 % 20000, port
    rows["proto"], rows["state"], rows["history"], rows["label"] = Proto.TCP, State.SF, b"ShADadFf", label
    for end in ("orig", "resp"):
        rows[f"{end}_bytes"], rows[f"{end}_pkts"], rows[f"{end}_ip_bytes"] = size, 6 + size // 1400, size + 320
    rows["uid"] = [f"C{device}-{port}-{start + every * number}".replace(".", "x") for number in range(count)]
    return rows


def merged(*parts):
    rows = np.concatenate(parts, dtype=ROW)
    return rows[np.argsort(rows["ts"] + rows["duration"], kind="stable")]


class Feed:
    def __init__(self, folder):
        self.folder, self.dataset_folder = folder / "feed", folder / "dataset"
        self.folder.mkdir(parents=True)

    def put(self, name, content):
        """Add rows or bytes as a file that was finished a minute ago."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            write_log(path, Block(content), labels=bool(content["label"].any()))
        os.utime(path, (time.time() - 60,) * 2)
        return path

    def move(self, old, new):
        (self.folder / new).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / old).rename(self.folder / new)

    def take(self, zeek=None):
        """As a new round does. Returns what it says of the files."""
        intake = Intake(self.dataset_folder, lambda _: None)
        intake.run(self.folder, zeek, 2)
        self.catalogue, self.dataset = intake.catalogue, Dataset(intake.catalogue, Storage(intake.folder))
        self.dataset.hold_out()
        intake.save()
        return intake.summary

    def streams(self):
        return {stream.site: stream for stream in self.dataset.streams()}

    def held_out(self):
        return sorted(item.path for item in self.catalogue.items.values() if item.held_out)
