"""Records the owner's verdicts, and tells them what will follow."""

from collections.abc import Iterable
from pathlib import Path

from chameleon_sensor.config.rules import clean_label
from chameleon_sensor.present.rules import describe, until
from chameleon_sensor.present.snapshot import Snapshot
from chameleon_sensor.present.terminal import print_json, print_paragraph, print_table
from chameleon_sensor.present.text import SHORT_ID, titled
from chameleon_sensor.store.decisions import Outcome, add_verdict
from chameleon_sensor.store.incidents import find_incident
from chameleon_sensor.verdicts.dismissal import dismissal_rules


def decide(
    state: Path, prefixes: Iterable[str], outcome: Outcome, comment: str, expires: float | None, *, as_json: bool
) -> None:
    """One wrong id changes nothing."""
    snapshot = Snapshot.existing(state)
    comment = clean_label(comment)
    for incident in {one.id: one for one in (find_incident(state, prefix) for prefix in prefixes)}.values():
        short = incident.id[:SHORT_ID]
        note = f"dismissed {short}: {comment}" if comment else f"dismissed {short}"
        rules = dismissal_rules(incident, note, expires) if outcome == "dismissed" else []
        verdict = add_verdict(state, incident, outcome, comment, rules)
        subject = f"{short}, {incident.kind} on {titled(incident.device, snapshot.named(incident).name)}"
        if as_json:
            print_json([{"id": incident.id, "outcome": outcome, "comment": comment, "rules": verdict.rules}])
        elif rules:
            print_paragraph(f"Dismissed {subject}. These rules keep it quiet{until(rules[0])}:")
            print_table((), zip(verdict.rules, (describe(rule, {}) for rule in rules), strict=True), "  ")
        else:
            print_paragraph(f"{outcome.title()} {subject}. If it happens again, it alerts again.")
