"""The page: one HTML document with no script, which loads nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

import jinja2
from markupsafe import Markup, escape

from chameleon_sensor.present import charts, text
from chameleon_sensor.present.explanation import Explanation, endpoint, explain, peer_of
from chameleon_sensor.present.health import Gist, gist
from chameleon_sensor.present.roster import Roster, Standing
from chameleon_sensor.records.device import Device
from chameleon_sensor.records.finding import Finding
from chameleon_sensor.records.incident import SEVERITIES, Incident

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; base-uri 'none'"
)
FILE_INCIDENTS = 500
FILE_DEVICES = 2000


@dataclass(frozen=True, kw_only=True)
class Page:
    clock: float
    source: str
    gist: Gist
    explanations: list[Explanation]  # the most urgent of `incident_count`
    incident_count: int
    standings: list[Standing]  # the most urgent of `device_count`
    device_count: int
    live: bool = False  # served by the daemon, so it can be searched
    facts: Sequence[tuple[str, str]] = ()
    problems: Sequence[Finding] = ()
    search: str = ""
    more: str | None = None  # the link to a longer page


def _harmless(value: object) -> object:
    return text.printable(value) if type(value) is str else value


def _with_code(sentence: str) -> Markup:
    """Set what stands between backticks as code."""
    parts = [escape(part) for part in text.printable(sentence).split("`")]
    return Markup().join(Markup("<code>%s</code>") % part if index % 2 else part for index, part in enumerate(parts))


def _compile() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        finalize=_harmless,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    words = (text.count, text.figure, text.local_time, text.seconds_of, text.size, text.span, endpoint, peer_of)
    environment.filters |= {function.__name__: function for function in (*words, charts.bars)}
    environment.filters["with_code"] = _with_code
    environment.globals |= {
        "text": text,
        "charts": charts,
        "policy": CONTENT_SECURITY_POLICY,
        "style": Markup(files(__package__).joinpath("templates/page.css").read_text(encoding="utf-8")),
    }
    return environment.get_template("page.html")


_TEMPLATE = _compile()  # on import, so that the daemon's first page is as quick as the next


def render(page: Page) -> str:
    timeline = charts.timeline([one.incident for one in page.explanations], page.clock)
    return _TEMPLATE.render(page=page, timeline=timeline)


def _urgency(incident: Incident) -> tuple[int, bool, str]:
    return SEVERITIES.index(incident.severity), incident.role == "suspect", incident.detected_at


def render_page(incidents: Sequence[Incident], devices: Sequence[Device], *, clock: float, source: str = "") -> str:
    """The report of a scan. Nobody has dealt with its incidents, so those that fell quiet count as well."""
    roster = Roster(devices)
    alerts = sum(incident.alerts for incident in incidents)
    shown = sorted(incidents, key=_urgency, reverse=True)[:FILE_INCIDENTS]
    figures = {"Devices": len(devices), "Alerts": alerts, "Minor incidents": len(incidents) - alerts}
    return render(
        Page(
            clock=clock,
            source=source,
            gist=gist(incidents),
            explanations=[explain(incident, roster.behind(incident)) for incident in shown],
            incident_count=len(incidents),
            standings=roster.standings(incidents, (), clock)[:FILE_DEVICES],
            device_count=len(devices),
            facts=[(label, f"{number:,}") for label, number in figures.items()],
        )
    )
