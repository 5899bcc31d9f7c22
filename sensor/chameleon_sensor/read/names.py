"""Text in a log: Zeek's escapes, and the keys by which rows refer to names."""

import hashlib
import re

import msgspec

MAX_NAME_BYTES = 255  # the most that DNS or DHCP can carry
ESCAPE = re.compile(rb"\\x([0-9a-fA-F]{2})|\\\\")
ESCAPE_IN_JSON = re.compile(rb"\\x([0-9a-fA-F]{2})")  # there, Zeek does not double a backslash
NEEDS_ESCAPE = re.compile(rb"[^!-\[\]-~]|^-$|^\((?=empty\)$)")


def name_key(text: str) -> int:
    """Never 0, which is "unset". The hash is a strong one, so that nobody can pick a name to pass for another."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) or 1


def unescape(raw: bytes, from_json: bool = False) -> bytes:
    """The bytes that a cell stands for. Raises ValueError if it is no JSON string."""
    if b"\\" not in raw:
        return raw
    if from_json:
        raw = msgspec.json.decode(b'"%b"' % raw, type=str).encode()
    pattern = ESCAPE_IN_JSON if from_json else ESCAPE
    return pattern.sub(lambda match: bytes([int(match[1], 16)]) if match[1] else b"\\", raw)


def escape(text: str) -> bytes:
    return NEEDS_ESCAPE.sub(lambda match: b"\\x%02x" % match[0][0], text.encode())


def read_name(raw: bytes, from_json: bool) -> tuple[int, str]:
    text = unescape(raw, from_json).decode(errors="replace")
    text = text.encode()[:MAX_NAME_BYTES].decode(errors="ignore")
    return name_key(text), text
