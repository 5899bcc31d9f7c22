"""What can be checked without Zeek."""

import configparser
import re
from pathlib import Path

import pytest
import zeekscript

ROOT = Path(__file__).parents[2]
SCRIPTS = sorted((ROOT / "zeek-scripts").glob("*.zeek"))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.name)
def test_syntax(script):
    parsed = zeekscript.Script(script)
    assert parsed.parse(), parsed.get_error()


def test_zkg_finds_a_loader_that_loads_every_script():
    meta = configparser.ConfigParser()
    meta.read(ROOT / "zkg.meta")
    loader = ROOT / meta["package"]["script_dir"] / "__load__.zeek"
    assert {*re.findall(r"@load \./(\S+)", loader.read_text()), "__load__"} == {path.stem for path in SCRIPTS}
