"""Names from the network, cut to fit the fixed fields of tables."""


def fit_host_name(name: str, size: int) -> bytes:
    return name.encode(errors="replace")[: size - 1]


def fit_domain(name: str, size: int) -> bytes:
    """The name, or else the longest domain above it that fits, which a rule for the name can still match."""
    encoded = name.encode(errors="replace")
    return encoded if len(encoded) < size else encoded[-size:].partition(b".")[2]


def stored_text(field: bytes) -> str | None:
    return field.decode(errors="replace") or None
