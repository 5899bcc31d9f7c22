"""The options of the commands that take labelled logs."""

from pathlib import Path

import click

_PATH = click.Path(path_type=Path, readable=False)

data_argument = click.argument("data", nargs=-1, type=_PATH, metavar="DATA...")
benign_option = click.option(
    "--benign",
    multiple=True,
    type=_PATH,
    metavar="LOG",
    help="A log, or a folder of one site's logs, with no attack in it.",
)
select_option = click.option(
    "--select",
    type=click.Choice(["pso", "nsga2", "all"]),
    default="pso",
    show_default=True,
    help="How to choose features.",
)
seed_option = click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, show_default=True, metavar="N")
effort_option = click.option(
    "--effort",
    type=click.FloatRange(0.005, 4),
    default=1.0,
    show_default=True,
    help="Scales the simulation and the search. Less is quicker, and detects less.",
)
