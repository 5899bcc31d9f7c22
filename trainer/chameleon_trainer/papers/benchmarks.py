"""NSL-KDD and UNSW-NB15: their files, their columns, and the features that the papers chose."""

import gzip
import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from chameleon_sensor.errors import UserError
from chameleon_trainer.data.table import Roles, Table, make_tables
from chameleon_trainer.data.table_files import read_frames

NSL_COLUMNS = """duration protocol_type service flag src_bytes dst_bytes land wrong_fragment urgent hot
    num_failed_logins logged_in num_compromised root_shell su_attempted num_root num_file_creations num_shells
    num_access_files num_outbound_cmds is_host_login is_guest_login count srv_count serror_rate srv_serror_rate
    rerror_rate srv_rerror_rate same_srv_rate diff_srv_rate srv_diff_host_rate dst_host_count dst_host_srv_count
    dst_host_same_srv_rate dst_host_diff_srv_rate dst_host_same_src_port_rate dst_host_srv_diff_host_rate
    dst_host_serror_rate dst_host_srv_serror_rate dst_host_rerror_rate dst_host_srv_rerror_rate
    label difficulty""".split()  # noqa: SIM905
NSL_FAMILIES = {
    "normal": "normal",
    "dos": "apache2 back land mailbomb neptune pod processtable smurf teardrop udpstorm",
    "probe": "ipsweep mscan nmap portsweep saint satan",
    "r2l": "ftp_write guess_passwd httptunnel imap multihop named phf sendmail snmpgetattack snmpguess spy "
    "warezclient warezmaster worm xlock xsnoop",
    "u2r": "buffer_overflow loadmodule perl ps rootkit sqlattack xterm",
}
NSL_ROLES = Roles(negative=["normal"], drop=["difficulty"])
UNSW_ROLES = Roles(classes="attack_cat", drop=["id"])

PAPER_1_NSL = """src_bytes num_failed_logins service diff_srv_rate flag hot count dst_host_srv_diff_host_rate
    dst_host_same_srv_rate""".split()  # noqa: SIM905
PAPER_1_UNSW = ["sttl", "ct_state_ttl", "dsport", "proto"]
# Paper 2 gives column numbers, counted from 1. For UNSW-NB15 we take `id` to be the first.
PAPER_2_NSL = [3, 4, 6, 7, 8, 10, 11, 12, 13, 16, 18, 19, 23, 24, 25, 28, 30, 31, 32, 34, 35, 36, 37, 39]
PAPER_2_UNSW = [2, 3, 8, 9, 10, 13, 14, 16, 18, 21, 27, 28, 29, 36, 37, 38, 39, 40, 42]

# The SHA-256 of each file's uncompressed content.
FILES = {
    "KDDTrain+.txt": "1b86d2f957b33082081bba410fe129b475efebcc13c9014c3f447c8271aadf95",
    "KDDTest+.txt": "fa46b0935342616aa83b7c2578db355b6a7aaabbc492248172c7a1e8b7ab8f84",
    "UNSW_NB15_82332-rows.csv": "734fe6642edf758f7c94d7d9149426b49d202fe8e7bf0bef47392489c3c0a559",
}


@dataclass
class Benchmarks:
    """The files in `folder`, or in its `benchmarks` folder, plain or gzipped. Each is read when first needed."""

    folder: Path

    def path(self, name: str) -> Path:
        places = [
            folder / f"{name}{end}" for folder in (self.folder, self.folder / "benchmarks") for end in ("", ".gz")
        ]
        path = next((place for place in places if place.is_file()), None)
        if path is None:
            raise UserError(f"{self.folder} has neither {name} nor {name}.gz; docs/papers.md lists the files needed")
        return path

    def is_original(self, name: str) -> bool:
        path = self.path(name)
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        return hashlib.sha256(content).hexdigest() == FILES[name]

    @cached_property
    def _nsl(self) -> list[pd.DataFrame]:
        return [read_frames([self.path(name)], "label", NSL_COLUMNS) for name in ("KDDTrain+.txt", "KDDTest+.txt")]

    @cached_property
    def nsl_split(self) -> tuple[Table, Table]:
        """KDDTrain+ and KDDTest+. Classes are attack types."""
        training, test = make_tables(self._nsl[0], NSL_ROLES, self._nsl[1])
        assert test is not None
        return training, test

    @cached_property
    def nsl_pooled(self) -> Table:
        """Both files together. Classes are the five families."""
        table, _ = make_tables(pd.concat(self._nsl), NSL_ROLES)
        family = {name: number for number, names in enumerate(NSL_FAMILIES.values()) for name in names.split()}
        if unknown := set(table.class_names) - set(family):
            raise UserError(f"NSL-KDD has no attack named {min(unknown)!r}; check the files against docs/papers.md")
        families = np.array([family[name] for name in table.class_names])
        return replace(table, classes=families[table.classes], class_names=list(NSL_FAMILIES))

    @cached_property
    def unsw(self) -> Table:
        return make_tables(read_frames([self.path("UNSW_NB15_82332-rows.csv")], "label"), UNSW_ROLES)[0]
