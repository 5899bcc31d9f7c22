from datetime import datetime
from pathlib import Path

import pytest

from chameleon_sensor.follow.places import read_name


@pytest.mark.parametrize(
    ("path", "start", "end", "number"),
    [
        ("2025-01-31/conn.23:00:00-00:00:00.log.gz", "2025-01-31T23", "2025-02-01", None),
        ("conn.2025-01-31-23-00-05.log", "2025-01-31T23:00:05", None, None),
        ("conn-25-01-31_23.00.05.log", "2025-01-31T23:00:05", None, None),
        ("conn__2025-01-31-23-00-05__2025-02-01-00-00-00__.log", "2025-01-31T23:00:05", None, None),
        ("conn.log-20250131.gz", "2025-01-31", None, None),
        ("conn.log.12.gz", None, None, 12),
        ("conn.log-1801021200", None, None, None),
        ("conn.3.log", None, None, 3),
        ("conn.2025-13-45-99-00-00.log", None, None, None),
    ],
)
def test_names(path, start, end, number):
    times = [text and datetime.fromisoformat(text).timestamp() for text in (start, end)]
    assert read_name(Path(path), "conn")[1:] == (*times, number)
