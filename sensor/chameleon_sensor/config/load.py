"""Reads the configuration file. Whatever it returns has been checked, and is in the form that is compared."""

import os
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from chameleon_sensor.config.listen import split_listen
from chameleon_sensor.config.rules import clean_device, clean_label, clean_network, clean_rule
from chameleon_sensor.config.settings import Config, Device, Network, Tls, Update
from chameleon_sensor.config.shape import check_shape
from chameleon_sensor.errors import UserError

MAX_BYTES = 4 << 20


def load_config(path: Path | None) -> Config:
    """The settings in `path`, or the defaults. Relative paths in the file start from its folder."""
    if path is None:
        return Config()
    with _naming(str(path)):
        document = _parse(path)
        _date_rules(document)
        check_shape(document)
        try:
            config = msgspec.convert(document, Config)
        except msgspec.ValidationError as error:
            raise UserError(str(error)) from error
        return _clean(config, path.absolute().parent)


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{place}: {error}") from None


def _parse(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise UserError(f"over {MAX_BYTES >> 20} MB, so it is no configuration; give --config a TOML file")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise UserError(f"{error.strerror}; give --config a TOML file that this user can read") from error
    except UnicodeDecodeError as error:
        raise UserError("not UTF-8 text; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise UserError(f'not valid TOML: {error}; each line is key = "text", a number, a [list] or a #note') from error


def _date_rules(document: dict[str, Any]) -> None:
    """Turn each rule's `expires` into seconds. A date lasts to its end, and a time without a zone is local."""
    rules = document.get("allow")
    for number, rule in enumerate(rules if isinstance(rules, list) else (), 1):
        if isinstance(rule, dict) and "expires" in rule:
            text = str(rule["expires"])
            try:
                whole_day = len(text) == len("2027-06-30")
                end = (
                    datetime.combine(date.fromisoformat(text), time.max) if whole_day else datetime.fromisoformat(text)
                )
                rule["expires"] = end.timestamp()
            except ValueError, OverflowError:
                raise UserError(f"allow {number}: expires cannot be {text!r}; write it like 2027-06-30") from None


def _clean(config: Config, folder: Path) -> Config:
    def locate(path: str | None) -> str | None:
        return path and str(folder / os.path.expanduser(path))  # noqa: PTH111 (Path's raises for an unknown user)

    with _naming("listen"):
        split_listen(config.listen)
    _check_tls(config.tls)
    _check_update(config.update)
    cleaned = replace(
        config,
        log=locate(config.log),
        local_networks=_each("local_networks", clean_network, config.local_networks),
        page_hosts=tuple(host.strip().lower() for host in config.page_hosts),
        tls=Tls(*map(locate, msgspec.structs.astuple(config.tls))),
        network=_each("network", lambda one: replace(one, match=clean_network(one.match)), config.network),
        device=_each("device", _clean_device, config.device),
        allow=_each("allow", clean_rule, config.allow),
        update=replace(config.update, trust=locate(config.update.trust)),
    )
    _check_repeats([*cleaned.network, *cleaned.device])
    return cleaned


def _each[T](key: str, clean: Callable[[T], T], entries: Iterable[T]) -> tuple[T, ...]:
    cleaned = []
    for number, entry in enumerate(entries, 1):
        with _naming(f"{key} {number}"):
            cleaned.append(clean(entry))
    return tuple(cleaned)


def _clean_device(device: Device) -> Device:
    match = clean_device(device.match)
    if "/" in match:
        raise UserError(f"{device.match!r} is a network; put it under [[network]], or leave out the prefix length")
    return replace(device, match=match, name=clean_label(device.name or "") or None)


def _check_repeats(scopes: Iterable[Network]) -> None:
    seen = set()
    for scope in scopes:
        if scope.match in seen:
            raise UserError(f"{scope.match} has two tables; join them into one")
        seen.add(scope.match)


def _check_tls(tls: Tls) -> None:
    if tls != Tls() and not tls.certificate:
        raise UserError("tls: certificate is missing; give the sensor's own certificate, or remove the other keys")


def _check_update(update: Update) -> None:
    if update.url and not update.url.lower().startswith(("http://", "https://")):
        raise UserError("update: url must start with https:// or http://")
    if update.url and not update.trust:
        raise UserError("update: trust is missing; give the path of a copy of the repository's metadata/1.root.json")
