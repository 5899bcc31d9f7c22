import pytest

from chameleon_sensor.errors import UserError
from chameleon_sensor.follow.position import Ledger, Position
from chameleon_sensor.read.layout import Layout

POSITION = Position(log=b"/\xff", file=b"/x", inode=7, head=b"h", layout=Layout(("ts",)), ledger=Ledger({"a": 1.0}))


def test_it_reads_back():
    assert Position.decode(POSITION.encode()) == POSITION


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [(b'"version":1', b'"version":9', "version 9"), (b"{", b"", "damaged"), (b'"offset":0', b'"offset":-1', "damaged")],
)
def test_what_cannot_be_trusted_is_refused(old, new, cause):
    with pytest.raises(UserError, match=cause):
        Position.decode(POSITION.encode().replace(old, new))
