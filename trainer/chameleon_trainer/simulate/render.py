"""Zeek's view of flows. Harmless and hostile ones pass through the same code, so that no artefact tells them apart."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from chameleon_sensor.read.block import ROW, Label, Mark, Rows
from chameleon_trainer.simulate import histories
from chameleon_trainer.simulate.addresses import LOW, Flags, Floats, Ints, scramble
from chameleon_trainer.simulate.flows import COLUMN, DNS, ICMP, NONE, NTP, SERVICES, TCP, UDP, Outcome
from chameleon_trainer.simulate.order import give_uids, wait
from chameleon_trainer.simulate.place import Place

Kinds = NDArray[np.uint8]

ATTEMPT_SECONDS = 5  # Zeek gives up on an unanswered SYN after this long, and starts a new row at the next one
_SERVICES = np.array(SERVICES, ROW["service"])
_TALKS = np.isin(
    np.arange(len(Outcome)), (Outcome.ANSWERED, Outcome.GREETED, Outcome.DROPPED, Outcome.LASTING, Outcome.MIDSTREAM)
)
_FAILS = np.isin(np.arange(len(Outcome)), (Outcome.SILENT, Outcome.PROBE, Outcome.REFUSED))
_SLICE = 16384  # flows at a time, so that the work stays in the processor's cache
(TS, ORIG, RESP, PORT, PROTO, OUTCOME, SENT, GOT, DURATION) = range(9)
(SERVICE, SOURCE_PORT, PACKETS, LOSS, LOOKUP, SPREAD, TRIES, STYLE, KIND) = range(9, len(COLUMN))


def render(flows: Floats, place: Place, rng: np.random.Generator, most: int | None = None) -> tuple[Rows, Kinds]:
    """The rows in Zeek's order, and the kind of attack behind each. With `most`, only those that began first."""
    flows = flows.take(np.argsort(flows[TS], kind="stable")[:most], axis=1)
    flows = np.concatenate((flows, _lookups(flows, place, rng)), axis=1)
    _lose(flows, place, rng)
    _choose_source_ports(flows, place, rng)
    flows = _repeat_syns(flows, place, rng)
    if most is not None and flows.shape[1] > most:
        flows = flows.take(np.argsort(flows[TS], kind="stable")[:most], axis=1)
    rows, moments = np.zeros(flows.shape[1], ROW), np.empty(flows.shape[1])
    for at in range(0, len(rows), _SLICE):
        moments[at : at + _SLICE] = _fill(rows[at : at + _SLICE], flows[:, at : at + _SLICE], place, rng)
    order = np.argsort(moments, kind="stable")
    return rows.take(order), flows[KIND].astype(np.uint8)[order]


def _lookups(flows: Floats, place: Place, rng: np.random.Generator) -> Floats:
    """The DNS queries that come before connections. They are harmless, whoever asks."""
    asks, named = rng.random(flows.shape[1]) < flows[LOOKUP], np.flatnonzero(flows[LOOKUP])
    _, firsts = np.unique(flows[RESP, named], return_index=True)
    asks[named[firsts]] = True  # no cache holds an address before its first use
    asking = np.flatnonzero(asks)
    name = scramble(flows[PORT, asking] + flows[STYLE, asking] * 65536, place.me)
    both = 1 + (place.me & 1)  # some stacks ask for A and AAAA records from one port
    queries = np.zeros((len(COLUMN), len(asking)))
    queries[TS] = flows[TS, asking] - rng.uniform(0.002, 0.12, len(asking))
    queries[[ORIG, RESP, PORT, PROTO, SERVICE, SOURCE_PORT, PACKETS]] = np.array(
        [[place.me], [place.resolver], [53], [UDP], [DNS], [-1], [both]]
    )
    queries[SENT] = both * (28 + name % 36)
    queries[GOT] = queries[SENT] + 16 * (1 + (name >> 8) % 12)
    queries[DURATION] = 0.03 * rng.random(len(asking)) ** 3
    return queries


def _lose(flows: Floats, place: Place, rng: np.random.Generator) -> None:
    outcome = flows[OUTCOME].astype(np.intp)
    lost = rng.random(len(outcome)) < flows[LOSS] + place.tap.loss
    lost &= _TALKS[outcome] & (outcome != Outcome.MIDSTREAM) & (flows[PACKETS] < 20)
    flows[OUTCOME, lost] = Outcome.SILENT
    flows[DURATION, lost] = 0
    again = lost & (flows[SERVICE] == DNS) & (flows[PROTO] == UDP) & (place.me & 2 == 0)
    flows[DURATION, again] = 5
    flows[PACKETS, again] = 2 * np.maximum(flows[PACKETS, again], 1)
    flows[SENT, again] *= 2


def _choose_source_ports(flows: Floats, place: Place, rng: np.random.Generator) -> None:
    count = flows.shape[1]
    low, high = place.stack.ports
    drawn: Ints = rng.integers(0, 1 << 30, size=(count,))
    own = (
        np.where(flows[PROTO] == TCP, drawn[:1] + np.cumsum(1 + (drawn & 1)), drawn) if place.stack.counts_up else drawn
    )
    chosen = np.where(flows[ORIG] == place.me, low + own % (high - low), 32768 + drawn % 32768)
    flows[SOURCE_PORT] = np.where(flows[SOURCE_PORT] < 0, chosen, flows[SOURCE_PORT])


@cache
def _syn_rows(schedule: tuple[float, ...]) -> Ints:
    """The number of the first SYN in each row of an attempt, and then how many SYNs there can be."""
    firsts = [0]
    for number, moment in enumerate(schedule):
        if moment - schedule[firsts[-1]] >= ATTEMPT_SECONDS:
            firsts.append(number)
    return np.array([*firsts, len(schedule)])


def _repeat_syns(flows: Floats, place: Place, rng: np.random.Generator) -> Floats:
    """Turn each unanswered attempt to connect into its rows, which share a source port."""
    silent = np.flatnonzero((flows[OUTCOME] == Outcome.SILENT) & (flows[PROTO] == TCP))
    if not len(silent):
        return flows
    schedule, firsts = np.array(place.stack.syn_schedule), _syn_rows(place.stack.syn_schedule)
    tries = np.minimum(flows[TRIES, silent], len(schedule)).astype(np.intp)
    attempt, row = np.nonzero(firsts[1:-1] < tries[:, None])
    later = np.arange(flows.shape[1], flows.shape[1] + len(row))
    flows = np.concatenate((flows, flows.take(silent[attempt], axis=1)), axis=1)
    where, tries = np.concatenate((silent, later)), np.concatenate((tries, tries[attempt]))
    row = np.concatenate((np.zeros(len(silent), np.intp), row + 1))
    first, last = firsts[row], np.minimum(firsts[row + 1], tries) - 1
    slack = rng.uniform(1, 1.04, len(where))
    flows[TS, where] += schedule[first] * slack
    flows[DURATION, where] = (schedule[last] - schedule[first]) * slack
    flows[PACKETS, where], flows[SPREAD, where] = last - first + 1, 0
    return flows


def _shapes(flows: Floats, outcome: Ints, talks: Flags) -> Ints:
    """Which line of the history tables describes each flow."""
    tcp = np.where(talks & (flows[SENT] + flows[GOT] == 0), histories.EMPTY, outcome)
    udp = np.where(talks, histories.UDP_ANSWERED, histories.UDP_SILENT)
    udp[outcome == Outcome.FLIPPED] = histories.UDP_FLIPPED
    shapes = np.where(flows[PROTO] == TCP, tcp, np.where(flows[PROTO] == UDP, udp, histories.NOT_PORTED))
    return np.where(outcome == Outcome.DISCARDED, outcome, shapes)


def _fill(rows: Rows, flows: Floats, place: Place, rng: np.random.Generator) -> Floats:
    """Write one row for each flow, and return when Zeek would log it."""
    stack, tap, count = place.stack, place.tap, len(rows)
    orig, resp, port, proto, outcome, service, style = flows[[ORIG, RESP, PORT, PROTO, OUTCOME, SERVICE, STYLE]].astype(
        np.int64
    )
    dice, noise = rng.random((4, count)), np.exp(flows[SPREAD] * rng.standard_normal((3, count), np.float32))
    tcp, talks, fails = proto == TCP, _TALKS[outcome], _FAILS[outcome]
    shape = _shapes(flows, outcome, talks)
    style = np.where(dice[0] < 0.15, style + 1 + (dice[0] * 20).astype(np.int64), style) % histories.STYLES
    state = histories.STATES[shape, style]
    unported = shape == histories.NOT_PORTED
    orig_spoke = (histories.ORIG_SPOKE[shape, style] | unported) & (outcome != Outcome.DISCARDED)
    resp_spoke = histories.RESP_SPOKE[shape, style] | (unported & talks)

    sent = np.ceil(flows[SENT] * noise[0]) * (orig_spoke & ~(tcp & fails))
    got = np.ceil(flows[GOT] * noise[1]) * (resp_spoke & ~fails)
    out, back = np.maximum(np.ceil(sent / np.where(tcp, stack.segment, 1472)), flows[PACKETS]), np.ceil(got / 1400)
    session = tcp & talks
    shake = np.where(outcome == Outcome.MIDSTREAM, 1, 3 + np.floor(dice[1] * 2.5) + 2 * (got > 2500))
    acks = 0.35 + 0.3 * dice[2]
    echoes = np.where(session | (got * 4 > sent), flows[PACKETS] * talks, 0)
    orig_pkts = np.maximum(out + session * (shake + np.floor(back * acks)) + (outcome == Outcome.HALF_OPEN), 1)
    resp_pkts = np.maximum(np.maximum(back, echoes) + session * (shake - 1 + np.floor((out - echoes) * acks)), 1)
    orig_pkts, resp_pkts = orig_pkts * orig_spoke, resp_pkts * resp_spoke

    remote_orig, remote_resp = (
        place.book.are_remote(side) & (side >> 8 != place.net >> 8) & (side != place.me) for side in (orig, resp)
    )
    peer = scramble(orig ^ resp)
    trip = np.where(remote_orig | remote_resp, 0.004, 0.0002) * np.exp((peer & 255) / 60 + 0.4 * dice[3] ** 4)
    transfer = (sent + got) / stack.bytes_per_second * (0.6 + dice[1]) * talks
    duration = flows[DURATION] * noise[2] + transfer + trip * resp_spoke * np.where(session, shake, 1)
    duration = (duration + 1e-5 + 2e-4 * dice[2]) * (orig_pkts + resp_pkts > 1)

    six = 20 * (orig > LOW)
    header = np.where(tcp, stack.header, 28) + six
    syn = np.where(orig == place.me, stack.syn_size, 40 + 4 * ((peer >> 8) % 6))
    syn = np.where(outcome == Outcome.PROBE, 40 + 4 * (flows[STYLE] % 3 == 0), syn) + six
    orig_ip = np.where(tcp & fails, syn * orig_pkts, sent + header * orig_pkts + session * (syn - header).clip(0))
    resp_ip = np.where(tcp & fails, (40 + six) * resp_pkts, got + header * resp_pkts + 8 * session)
    copies = 1 + tap.doubles
    duration += tap.doubles * 2e-5 * dice[2] * (orig_pkts > 0)

    blemish = np.where(dice[3] < 0.04 + (orig_pkts + resp_pkts) / 1500 + tap.doubles, histories.RESENT, histories.CLEAN)
    if tap.gaps or tap.offloads:
        blemish[dice[2] < 0.8] = histories.GAPPY if tap.gaps else histories.OFFLOADED
    unnamed = tcp & (~talks | (outcome == Outcome.MIDSTREAM) | (blemish == histories.GAPPY) | (sent == 0))
    unnamed |= (service == NTP) & (not tap.tags_ntp)

    rows["ts"] = ts = np.round(flows[TS], 3)
    rows["duration"] = duration = np.round(duration, 6)
    payload = np.where(tcp, 1, copies) * (duration > 0)  # Zeek leaves sizes unset in a row with no duration
    rows["orig_bytes"], rows["resp_bytes"] = sent * payload, got * payload
    rows["orig_pkts"], rows["resp_pkts"] = np.ceil(orig_pkts) * copies, np.ceil(resp_pkts) * copies
    rows["orig_ip_bytes"], rows["resp_ip_bytes"] = np.ceil(orig_ip) * copies, np.ceil(resp_ip) * copies
    place.book.write(rows, "orig", orig)
    place.book.write(rows, "resp", resp)
    ported = (proto == ICMP) | tcp | (proto == UDP)
    rows["orig_p"], rows["resp_p"], rows["proto"], rows["state"] = flows[SOURCE_PORT] * ported, port, proto, state
    if tap.marks:
        rows["local_orig"], rows["local_resp"] = int(Mark.LOCAL) - remote_orig, int(Mark.LOCAL) - remote_resp
    rows["label"] = np.where(flows[KIND] > 0, Label.MALICIOUS, Label.BENIGN)
    rows["service"] = _SERVICES.take(np.where(unnamed, NONE, service))
    rows["history"] = histories.HISTORIES[blemish, shape, style]
    give_uids(rows, rng)
    moments: Floats = ts + duration + wait(proto, state, port)
    return moments
