"""The result of one check on whether the sensor can see the network."""

from msgspec import Struct


class Finding(Struct, frozen=True):
    name: str
    ok: bool
    detail: str
    fix: str = ""
    judged: bool = True  # False when there was too little to go by; `ok` is then True


def undecided(name: str, detail: str) -> Finding:
    return Finding(name, True, detail, judged=False)
