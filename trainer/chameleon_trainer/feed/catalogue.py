"""What the trainer remembers of the feed. It imports nothing heavy, so a round with nothing new is quick."""

from collections import defaultdict
from typing import Literal, get_args

from msgspec import Struct, field

from chameleon_trainer.feed.arrivals import Stamp
from chameleon_trainer.publish.workspace import Stored

Folder = Literal["benign", "malicious", "unlabelled", "retracted"]
FOLDERS: tuple[Folder, ...] = get_args(Folder)

MAX_ROWS = 2_000_000
MAX_CAPTURE_ROWS = MAX_ROWS // 2
LEAST_COST = 500  # what a small capture counts for, which bounds the number of files too


class Sighting(Struct):
    """A file that is in the feed now."""

    stamp: Stamp
    content: str | None = None  # its hash, if it was taken
    problem: str | None = None  # or why it was set aside
    zeek: str | None = None  # the set-up of Zeek that it failed under


class Item(Struct, kw_only=True):
    """A file that was taken. It is remembered for good, also when its rows have been dropped."""

    path: str
    folder: Folder
    site: str
    intel: bool = False  # an intel.log; anything else is a capture
    rows: int
    taken: int  # the data set's version that it came with
    start: float = 0
    held_out: bool | None = None  # decided once
    family: str | None = None  # its commonest attack, once it is labelled
    note: str | None = None

    @property
    def active(self) -> bool:
        return self.rows > 0 and self.folder != "retracted"

    @property
    def cost(self) -> int:
        return max(self.rows, LEAST_COST)


class Catalogue(Stored):
    version: int = 0  # rises whenever the data set changes
    files: dict[str, Sighting] = field(default_factory=dict)  # by path
    items: dict[str, Item] = field(default_factory=dict)  # by content

    def captures(self) -> dict[str, Item]:
        return {content: item for content, item in self.items.items() if item.active and not item.intel}

    def rows(self) -> int:
        return sum(item.rows for item in self.captures().values())

    def bound(self, limit: int = MAX_ROWS) -> None:
        """Take rows from whichever family has the most, so that a flood of one kind costs only that kind.

        A family is a kind of attack, or a site without attacks. It loses its oldest captures, then its last one's end.
        """
        families: dict[object, list[Item]] = defaultdict(list)
        for item in sorted(self.items.values(), key=lambda item: (item.taken, item.start)):
            if item.rows:
                own_site = item.family == "" and item.site != item.path
                families[item.folder, item.intel, item.held_out, item.site if own_site else item.family].append(item)
        sizes = {family: sum(item.cost for item in items) for family, items in families.items()}
        while (excess := sum(sizes.values()) - limit) > 0:
            largest = max(sizes, key=sizes.__getitem__)
            oldest = families[largest][0]
            sizes[largest] -= oldest.cost
            if len(families[largest]) == 1 and oldest.rows > LEAST_COST:
                oldest.rows -= min(excess, max(1, oldest.rows // 10))
                sizes[largest] += oldest.cost
            else:
                families[largest].pop(0).rows = 0
