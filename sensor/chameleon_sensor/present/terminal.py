"""Tables, paragraphs and JSON lines on a terminal, where no name from the network can act as a command."""

import re
import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence

import click
import msgspec

from chameleon_sensor.present.text import printable
from chameleon_sensor.records.finding import Finding

COLOURS = {
    "high": "red",
    "medium": "yellow",
    "suspect": "red",
    "target": "yellow",
    "review": "yellow",
    "FAIL": "red",
    "ok": "green",
    "fine": "green",
}
GAP = "  "
NARROWEST_COLUMN = 40  # with less room than this, a table's last column goes below its row
PROSE_WIDTH = 100

# JSON escapes only the first 32 controls. These are the others, and the marks that break lines or turn text round.
_RAW_CONTROLS = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def show(text: str = "") -> None:
    """Print text that is harmless already. What the terminal's encoding lacks is spelled out."""
    encoding = sys.stdout.encoding or "utf-8"
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text if not unicodedata.combining(char))


def _cell(text: str, width: int) -> str:
    shown = click.style(text, fg=COLOURS[text], bold=True) if text in COLOURS else text
    return shown + " " * (width - _width(text)) + GAP


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]], indent: str = "") -> None:
    """Align columns. On a terminal the last one wraps; in a pipe each row stays one line."""
    table = [[printable(cell) for cell in row] for row in ([headers, *rows] if headers else rows)]
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)][:-1]
    margin = len(indent) + sum(widths) + len(GAP) * len(widths)
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    lines = []
    for *cells, last in table:
        start = indent + "".join(map(_cell, cells, widths, strict=True))
        if margin + len(last) <= columns:
            lines.append((start + last).rstrip())
        elif columns - margin >= NARROWEST_COLUMN:
            lines.append(start + f"\n{' ' * margin}".join(textwrap.wrap(last, columns - margin)))
        else:
            lines.append(f"{start.rstrip()}\n{_filled(last, indent + GAP * 2, indent + GAP * 2)}")
    if headers:
        lines[0] = click.style(lines[0], bold=True)
    show("\n".join(lines))


def _filled(text: str, first: str, later: str) -> str:
    width = min(shutil.get_terminal_size().columns, PROSE_WIDTH) if sys.stdout.isatty() else sys.maxsize
    return textwrap.fill(
        text, width, initial_indent=first, subsequent_indent=later, break_long_words=False, break_on_hyphens=False
    )


def print_paragraph(text: str, lead: str = "") -> None:
    show(_filled(printable(text), lead, " " * len(lead)))


def print_title(text: str, tone: str = "") -> None:
    show(click.style(printable(text), bold=True, fg=COLOURS.get(tone)))


def print_heading(text: str) -> None:
    show()
    print_title(text)


def print_findings(findings: Iterable[Finding]) -> None:
    rows = []
    for finding in findings:
        rows.append(("FAIL" if not finding.ok else "ok" if finding.judged else "?", finding.name, finding.detail))
        if finding.fix:
            rows.append(("", "", f"Fix: {finding.fix}"))
    print_table((), rows)


def print_encoded(lines: Iterable[bytes]) -> None:
    """Print records that are JSON already, one a line."""
    output = sys.stdout.buffer
    for line in lines:
        if not line.isascii() or b"\x7f" in line:
            line = _RAW_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", line.decode()).encode()
        output.write(line + b"\n")
    output.flush()


def print_json(records: Iterable[object]) -> None:
    print_encoded(map(msgspec.json.encode, records))


def say(text: str) -> None:
    """Tell the owner something that is not the result."""
    click.echo(printable(text), err=True)
