import pytest

from chameleon_sensor.bundle.manifest import read_manifest
from chameleon_sensor.bundle.shelf import Shelf
from tests.support.commands import Owner
from tests.support.releases import Fleet


class Gateway(Owner):
    def __init__(self, folder, fleet):
        super().__init__(folder / "state")
        self.shelf, self.fleet, self.log = Shelf(self.state), fleet, folder / "logs" / "conn.log"
        self.log.parent.mkdir(parents=True)
        self.config = folder / "chameleon.toml"
        self.config.write_text(f'log = "{self.log}"\n')

    @property
    def version(self):
        return read_manifest(self.shelf.current()).version

    def update(self, *options, code=0):
        source = "--from", self.fleet.url, "--trust", self.fleet.trust
        return self("model", "update", "--config", self.config, *source, *options, code=code).output


@pytest.fixture
def fleet(tmp_path):
    with Fleet(tmp_path / "trainer") as fleet:
        fleet.release("one")
        yield fleet


@pytest.fixture
def gateway(tmp_path, fleet):
    """It runs release `one`."""
    gateway = Gateway(tmp_path / "gateway", fleet)
    assert "installed one (trial: skipped, there are no logs yet)" in gateway.update()
    return gateway
