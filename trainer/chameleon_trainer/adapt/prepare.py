"""From the files that were taken to a labelled data set."""

from collections.abc import Callable

from chameleon_trainer.adapt.report import Member, Report
from chameleon_trainer.feed.dataset import Dataset
from chameleon_trainer.feed.intake import Intake
from chameleon_trainer.feed.labeller import Labeller
from chameleon_trainer.feed.sites import Site, count_labels, label_sites
from chameleon_trainer.feed.storage import Storage


def prepare(intake: Intake, report: Report, seed: int, effort: float, say: Callable[[str], None]) -> list[Site]:
    catalogue, storage = intake.catalogue, Storage(intake.folder)
    dataset = Dataset(catalogue, storage)
    catalogue.bound()
    dataset.hold_out()
    intake.save()  # before any row is deleted, and before anything is learnt
    storage.tidy(catalogue.items)

    say(f"Labelling {catalogue.rows():,} connections")
    labeller = Labeller(seed, effort, say)
    sites = label_sites(dataset, labeller)
    intake.save()
    report.labels, report.labeller = count_labels(sites), labeller.scores() if labeller.trained else {}
    report.warnings = labeller.warnings
    report.added = [
        Member(item.path, content, item.rows, bool(item.held_out))
        for content, item in catalogue.captures().items()
        if item.taken == catalogue.version
    ]
    return sites
