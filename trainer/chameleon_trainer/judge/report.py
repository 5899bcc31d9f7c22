"""An evaluation as text, as JSON, and as one web page."""

import base64
import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from chameleon_sensor.present.terminal import print_heading, print_paragraph, print_table
from chameleon_sensor.present.text import span
from chameleon_trainer.judge.cases import QUIET
from chameleon_trainer.judge.measures import Connections, summarise
from chameleon_trainer.judge.replay import SCORE_EDGES, Outcome

RECORDED = "Recorded captures, with grafts and upsets constructed from them"
SIMULATED = "Simulated attacks on the recorded hosts"


@dataclass(frozen=True)
class Evaluation:
    method: str  # what was judged, and how far the figures can be trusted
    outcomes: Sequence[Outcome]

    @property
    def sections(self) -> dict[str, list[Outcome]]:
        parts = {RECORDED: False, SIMULATED: True}
        return {title: [it for it in self.outcomes if it.case.simulated == made] for title, made in parts.items()}


def _figure(value: object) -> str:
    if isinstance(value, Connections):
        rates = "" if value.recall is None else f"precision {value.precision}, recall {value.recall}, F1 {value.f1}; "
        return f"{rates}{value.malicious:,} malicious and {value.benign:,} benign"
    return "{} of {}".format(*value) if isinstance(value, tuple) else "never" if value is None else str(value)


def _rows(outcomes: Sequence[Outcome]) -> Iterator[tuple[str, str]]:
    """The measures that these outcomes have something to say of."""
    measures = summarise(outcomes)
    for name, value in msgspec.structs.asdict(measures).items():
        unmeasured = (
            value == (0, 0)
            or (isinstance(value, Connections) and not value.benign + value.malicious)
            or (("false" in name or "device_day" in name) and not measures.benign_device_days and not value)
            or ("graft" in name and not measures.grafts_caught[1])
        )
        if not unmeasured:
            yield name.replace("_", " "), _figure(value)


def _verdict(outcome: Outcome) -> str:
    if outcome.false_alerts:
        return "FALSE ALERT"
    if outcome.case.kind in QUIET:
        return "quiet"
    return f"caught after {span(outcome.delay)}" if outcome.catch else "MISSED"


def _case_row(outcome: Outcome) -> tuple[str, ...]:
    alert = outcome.catch or next(iter(outcome.alerts), None)
    return outcome.case.kind, outcome.case.name, _verdict(outcome), f"{alert.kind}: {alert.summary}" if alert else ""


def print_text(evaluation: Evaluation) -> None:
    print_paragraph(evaluation.method)
    for title, outcomes in evaluation.sections.items():
        if outcomes:
            print_heading(title)
            print_table((), _rows(outcomes), "  ")
            if wrong := [_case_row(it) for it in outcomes if _verdict(it).isupper()]:
                print_heading("  Wrong verdicts")
                print_table((), wrong, "  ")


def as_record(evaluation: Evaluation) -> dict[str, Any]:
    cases = [
        {
            "kind": it.case.kind,
            "name": it.case.name,
            "simulated": it.case.simulated,
            "alerts": len(it.alerts),
            "false_alerts": it.false_alerts,
            "seconds_to_catch": round(it.delay) if it.catch else None,
        }
        for it in evaluation.outcomes
    ]
    recorded, simulated = map(summarise, evaluation.sections.values())
    return {"method": evaluation.method, "recorded": recorded, "simulated": simulated, "cases": cases}


def _plots(outcomes: Sequence[Outcome]) -> str:
    """How soon attacks are caught, how the scores fall, and precision against recall, as a data URL."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 3.4), layout="constrained")
    soon, spread, trade = figure.subplots(1, 3)
    seconds = np.geomspace(1, 86400, 200)
    for kind in ("graft", "disguised", "infected"):
        if delays := [it.delay for it in outcomes if it.case.kind == kind]:
            soon.plot(seconds, 100 * (np.array(delays) <= seconds[:, None]).mean(axis=1), label=kind)
    soon.set(xscale="log", xlabel="seconds after the attack began", ylabel="% caught", ylim=(0, 102))
    counts = np.sum([it.histogram for it in outcomes], axis=0)
    for label, row in zip(("benign", "malicious"), counts, strict=True):
        spread.stairs(row[1:-1] + 0.1, SCORE_EDGES[1:-1], label=label)
    spread.set(xscale="logit", yscale="log", xlabel="classifier's score", ylabel="connections", ylim=(0.5, None))
    false, found = np.cumsum(counts[:, ::-1], axis=1)
    trade.plot(found / max(found[-1], 1), np.where(found > 0, found / np.maximum(found + false, 1), math.nan))
    trade.set(xlabel="recall, per connection", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.02))
    for axes in (soon, spread):
        if axes.get_legend_handles_labels()[0]:
            axes.legend(frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=130, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()


def render_html(evaluation: Evaluation) -> str:
    from jinja2 import Environment, PackageLoader

    sections = [
        {"title": title, "rows": list(_rows(outcomes)), "plots": _plots(outcomes), "cases": map(_case_row, outcomes)}
        for title, outcomes in evaluation.sections.items()
        if outcomes
    ]
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    return pages.get_template("report.html").render(method=evaluation.method, sections=sections)
