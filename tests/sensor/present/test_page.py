"""The page in a real browser."""

import os
import shutil

import pytest
from selenium import webdriver

from chameleon_sensor.present.live import live_page
from chameleon_sensor.present.page import render_page
from chameleon_sensor.records.incident import Behaviour
from tests.support.records import CLOCK, HOSTILE, fill_state, make_device, make_incident

QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"
NAME = "</title></style></svg>" + HOSTILE + "W" * 150
INCIDENTS = [
    make_incident(0, name="porch camera"),
    make_incident(
        1,
        at=CLOCK - 50_000,
        device="2001:db8:aaaa:bbbb:cccc:dddd:eeee:ffff",
        name=NAME,
        summary=NAME,
        severity="medium",
        status="closed",
        behaviours=[Behaviour("command-and-control", "tcp", 443, "203.0.113.9", NAME, 9)],
    ),
]
DEVICES = [make_device(name="porch camera"), make_device(INCIDENTS[1].device, name=NAME), make_device("192.168.1.2")]

# The lowest WCAG contrast of any text against the nearest background behind it.
CONTRAST = """
const pen = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
const light = colour => {
  pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1);
  const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(v => ((v / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
};
const ground = node => {
  const colour = getComputedStyle(node).backgroundColor;
  return colour == "rgba(0, 0, 0, 0)" ? ground(node.parentElement) : colour;
};
return Math.min(...[...document.querySelectorAll("body *")].filter(node => node.innerText).map(node => {
  const ratio = light(getComputedStyle(node).color) / light(ground(node));
  return Math.max(ratio, 1 / ratio);
}));
"""


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in ("--headless", "--disable-gpu", *QUIET.split(), *["--no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as started:
        yield started


@pytest.fixture
def page(browser, tmp_path):
    path = tmp_path / "page.html"
    path.write_text(render_page(INCIDENTS, DEVICES, clock=CLOCK, source=NAME), encoding="utf-8")
    browser.get(path.as_uri())
    return browser


def test_names_stay_text_and_nothing_is_loaded(page):
    assert page.find_element("css selector", "h1").text == "2 devices may be compromised"
    assert page.find_elements("css selector", "img, script") == []
    assert "<img src=x onerror=alert(1)>" in page.find_element("css selector", ".devices").text
    assert "\u202e" not in page.page_source
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert page.get_log("browser") == []


def test_a_mark_on_the_timeline_opens_its_incident(page):
    body = page.find_element("id", INCIDENTS[1].id)
    assert not body.is_displayed()
    page.find_element("css selector", f'.lane a[href="#{INCIDENTS[1].id}"]').click()
    assert body.is_displayed()
    assert body.find_element("css selector", ".chart path").size["height"] > 50


@pytest.mark.parametrize(("width", "scheme"), [(320, "light"), (390, "dark"), (820, "light"), (1280, "dark")])
def test_it_fits_the_screen_and_can_be_read(page, width, scheme):
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    page.execute_cdp_cmd(
        "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
    )
    page.execute_script("document.querySelectorAll('details').forEach(one => one.open = true)")
    assert page.execute_script("return document.documentElement.scrollWidth") <= width
    assert page.execute_script(CONTRAST) >= 4.5
    red = int(page.execute_script("return getComputedStyle(document.body).backgroundColor")[4:].split(",")[0])
    assert (red < 128) == (scheme == "dark")


def test_an_empty_scan_renders():
    assert "No incidents." in render_page([], [], clock=0)


def test_an_old_open_alert_is_not_pushed_off_by_newer_incidents(tmp_path):
    old = make_incident(0, at=CLOCK - 9e5)
    fill_state(tmp_path, [old, *(make_incident(n, status="closed") for n in range(1, 40))], DEVICES)
    short, longer = live_page(tmp_path, {}), live_page(tmp_path, {"more": "1"})
    assert short.split('<div class="body" id="')[1].startswith(old.id)
    assert "Showing 20 of 40 incidents" in short
    assert longer.count('<div class="body"') == 40


@pytest.mark.parametrize(
    ("search", "incidents", "devices"), [("PORCH", 1, 1), ("192.168.1.2", 0, 1), ("192.168", 1, 2), ('"><b>', 0, 0)]
)
def test_search(tmp_path, search, incidents, devices):
    html = live_page(fill_state(tmp_path, INCIDENTS, DEVICES), {"device": search, "more": "x"})
    assert (html.count('<div class="body"'), html.count('scope="row"')) == (incidents, devices)
    assert "<b>" not in html
