"""Compares parsed TOML with the settings' types, to say which key is wrong in the file's own terms."""

from typing import Any

from msgspec import inspect

from chameleon_sensor.config.rules import suggest
from chameleon_sensor.config.settings import Config
from chameleon_sensor.errors import UserError


def check_shape(document: dict[str, Any]) -> None:
    _check(document, inspect.type_info(Config), "")


def _check(value: Any, kind: inspect.Type, place: str) -> None:
    match kind:
        case inspect.UnionType(types=(given, _)):  # TOML has no null, so `X | None` is X wherever it is written
            _check(value, given, place)
        case inspect.StructType():
            _require(isinstance(value, dict), place, f"must be a table; write [{place}] above its keys")
            _check_table(value, {field.name: field.type for field in kind.fields if field.name != "id"}, place)
        case inspect.VarTupleType(item_type=inspect.StructType() as item):
            tables = isinstance(value, list) and all(isinstance(entry, dict) for entry in value)
            _require(tables, place, f"must be a list of tables; write [[{place}]] above each")
            for number, entry in enumerate(value, 1):
                _check(entry, item, f"{place} {number}")
        case inspect.VarTupleType():
            _require(isinstance(value, list), place, f'must be a list; write it like {place.split()[-1]} = ["..."]')
            for entry in value:
                _check(entry, kind.item_type, place)
        case inspect.LiteralType():
            choices = [str(choice) for choice in kind.values]
            _require(value in choices, place, f"cannot be {value!r}; {suggest(str(value), choices)}")
        case inspect.StrType():
            _require(isinstance(value, str), place, f"must be text in quotes, not {value!r}")
            _require(len(value) >= (kind.min_length or 0), place, "is empty; give a value or remove the line")
            _require("\0" not in value, place, "holds a NUL character; remove it")
        case inspect.IntType() | inspect.FloatType():
            _check_number(value, kind, place)


def _check_table(table: dict[str, Any], fields: dict[str, inspect.Type], place: str) -> None:
    for key, value in table.items():
        if key in fields:
            _check(value, fields[key], f"{place}: {key}" if place else key)
        elif key in Config.__struct_fields__:
            raise UserError(f"{place}: {key!r} does not belong here; move it above the first [table]")
        else:
            raise UserError(f"{place}{': ' if place else ''}unknown key {key!r}; {suggest(key, list(fields))}")
    _require("match" in table or "match" not in fields, place, 'names no address; add match = "ADDRESS"')


def _check_number(value: Any, kind: inspect.IntType | inspect.FloatType, place: str) -> None:
    if isinstance(kind, inspect.IntType):
        _require(type(value) is int, place, f"must be one whole number without quotes, not {value!r}")
    _require(type(value) in (int, float), place, f"must be a number without quotes, not {value!r}")
    _require(kind.gt is None or value > kind.gt, place, f"cannot be {value}; it must be above {kind.gt}")
    _require(kind.ge is None or value >= kind.ge, place, f"cannot be {value}; the least is {kind.ge}")
    _require(kind.le is None or value <= kind.le, place, f"cannot be {value}; the most is {kind.le}")


def _require(holds: bool, place: str, complaint: str) -> None:
    if not holds:
        raise UserError(f"{place} {complaint}")
