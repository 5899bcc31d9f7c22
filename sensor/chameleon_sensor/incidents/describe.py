"""Turns a case from the ledger into the incident that people read."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from chameleon_sensor.history.census import PROTOCOLS
from chameleon_sensor.history.text import stored_text
from chameleon_sensor.incidents.summary import summarise
from chameleon_sensor.records.address import unpack, unpack_mac
from chameleon_sensor.records.incident import (
    KINDS,
    ROLES,
    SEVERITIES,
    Behaviour,
    Cited,
    Evidence,
    Incident,
    Reason,
    Status,
    iso_time,
)

Fields = dict[str, Any]  # a C struct of case.pxd, by field


def _distinct(words: Sequence[int]) -> int:
    """HyperLogLog's estimate (Flajolet et al., 2007), with linear counting for small numbers."""
    registers = np.array(words, np.uint32).view(np.int8)
    size, empty = len(registers), np.count_nonzero(registers == 0)
    estimate = 0.7213 / (1 + 1.079 / size) * size * size / np.ldexp(1.0, -registers).sum()
    return round(size * math.log(size / empty) if empty and estimate <= 2.5 * size else estimate)


def _behaviour(conduct: Fields) -> Behaviour:
    return Behaviour(
        kind=KINDS[conduct["kind"]],
        proto=PROTOCOLS[conduct["proto"]],
        port=None if conduct["many_ports"] else conduct["port"],
        peer=None if conduct["many_peers"] else unpack(conduct["high"], conduct["low"]),
        peer_name=stored_text(conduct["name"]),
        connections=conduct["connections"],
    )


def _cited(case: Fields) -> list[Cited]:
    latest = {(each["ts"], each["uid"]): each for each in case["citations"][: case["cited"]]}
    return [
        Cited(
            uid=uid.decode(),
            ts=ts,
            peer=unpack(each["high"], each["low"]),
            proto=PROTOCOLS[each["proto"]],
            port=each["port"],
            answered=bool(each["answered"]),
            sent_bytes=round(each["sent"]),
        )
        for (ts, uid), each in sorted(latest.items())
    ]


def describe(case: Fields, status: Status, *, name: str | None, reasons: list[Reason], model: str) -> Incident:
    kind = int(np.argmax(case["kinds"]))
    conducts = sorted((each for each in case["conducts"] if each["key"]), key=lambda each: -each["weight"])
    main = next((each for each in conducts if each["kind"] == kind), conducts[0])
    cited = _cited(case)
    evidence = Evidence(
        first_seen=iso_time(case["first_seen"]),
        connections=case["connections"],
        unanswered=case["unanswered"],
        peers=min(_distinct(case["peers"]), case["connections"]),
        ports=min(_distinct(case["ports"]), case["connections"]),
        sent_bytes=round(case["sent"]),
        score=round(case["peak"], 2),
        known_seconds=case["known"],
        usual_per_hour=round(case["usual_per_hour"], 1),
        behaviours=[_behaviour(each) for each in conducts],
        cited=cited,
        features=reasons,
        timeline=np.trim_zeros(case["timeline"], "b"),
        timeline_step=case["step"],
    )
    role = ROLES[case["role"]]
    return Incident(
        id=f"{case['id']:016x}",
        device=unpack(case["high"], case["low"]),
        name=name or stored_text(case["name"]),
        mac=unpack_mac(case["mac"]),
        role=role,
        kind=KINDS[main["kind"]],
        severity=SEVERITIES[case["severity"] - 1],
        status=status,
        revision=case["revision"],
        detected_at=iso_time(case["detected_at"]),
        last_seen=iso_time(case["last_seen"]),
        summary=summarise(role, _behaviour(main), main, evidence),
        connections=list(dict.fromkeys(each.uid for each in cited if each.uid)),
        evidence=evidence,
        model=model,
    )
