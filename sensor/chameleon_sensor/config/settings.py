"""The configuration file's keys, with their types, ranges and defaults. deploy/chameleon.toml explains each."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from chameleon_sensor.records.incident import Severity
from chameleon_sensor.records.rule import Action, Policy, Rule, Scope

Sensitivity = Annotated[float, Meta(ge=0.1, le=10)]
Text = Annotated[str, Meta(min_length=1)]


class Tls(Struct, frozen=True):
    certificate: Text | None = None
    key: Text | None = None  # unset where the certificate's file holds it too
    client_ca: Text | None = None  # if set, a client must show a certificate that this authority signed


class Network(Struct, frozen=True):
    match: str
    sensitivity: Sensitivity | None = None
    action: Action | None = None


class Device(Network, frozen=True):
    name: str | None = None


class Update(Struct, frozen=True):
    url: Text | None = None  # unset: the sensor never looks for a model
    trust: Text | None = None
    channel: Literal["stable", "canary"] = "stable"
    every_hours: Annotated[float, Meta(gt=0, le=24 * 365)] = 6


class Notify(Struct, frozen=True):
    urls: tuple[Text, ...] = ()
    severity: Severity = "medium"
    per_hour: Annotated[float, Meta(gt=0, le=3600)] = 6


class Config(Struct, frozen=True, kw_only=True):
    log: Text | None = None
    listen: str = "127.0.0.1:9478"
    local_networks: tuple[str, ...] = ()
    sensitivity: Sensitivity = 1.0
    action: Action = "alert"
    keep_days: Annotated[int, Meta(ge=30, le=36500)] = 90
    page_hosts: tuple[Text, ...] = ()
    tls: Tls = Tls()
    network: tuple[Network, ...] = ()
    device: tuple[Device, ...] = ()
    allow: tuple[Rule, ...] = ()
    update: Update = Update()
    notify: Notify = Notify()

    def policy(self) -> Policy:
        scopes = [Scope(match=one.match, sensitivity=one.sensitivity, action=one.action) for one in self.network]
        scopes += [
            Scope(match=one.match, sensitivity=one.sensitivity, action=one.action, name=one.name) for one in self.device
        ]
        return Policy(
            networks=self.local_networks,
            sensitivity=self.sensitivity,
            action=self.action,
            scopes=tuple(scopes),
            rules=self.allow,
        )
