"""From captures to a bundle."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from chameleon_sensor.bundle.manifest import Manifest
from chameleon_trainer.data.captures import Capture
from chameleon_trainer.data.folds import deal
from chameleon_trainer.models.lineage import Ancestor
from chameleon_trainer.recipe.choose import Method
from chameleon_trainer.recipe.fit import Plan, fit
from chameleon_trainer.recipe.lessons import gather
from chameleon_trainer.recipe.pack import check_place, pack
from chameleon_trainer.recipe.progress import tell

CORRECTING = 0.25  # of the simulation, since a parent's trees already know it


def provenance(captures: Sequence[Capture], plan: Plan, effort: float) -> dict[str, Any]:
    """Counts only: a bundle may be published, and a capture's name may tell of a site."""
    return {
        "captures": dict(sorted(Counter(capture.kind for capture in captures).items())),
        "groups": len({capture.group for capture in captures}),
        "recorded_rows": sum(len(capture.rows) for capture in captures),
        "simulated": True,
        "effort": effort,
        "select": plan.method,
        "seed": plan.seed,
    }


def train(
    captures: Sequence[Capture],
    out: Path,
    *,
    seed: int = 0,
    select: Method = "pso",
    effort: float = 1.0,
    parent: Path | None = None,
    version: str | None = None,
) -> Manifest:
    """`effort` scales the simulation and the search. With a `parent` bundle, only learn to correct its trees."""
    check_place(out)
    ancestor = Ancestor.of(parent) if parent else None
    plan = Plan(seed, select, max(2, round(Plan.budget * min(effort, 2))), ancestor=ancestor)
    material = gather(captures, seed, effort * (CORRECTING if parent else 1))
    clean, attacking = deal(captures)
    fitted = fit(material, material.without(()), clean | attacking, plan)
    tell("Exporting, and comparing the ONNX scores with the originals'")
    return pack(fitted, out, provenance(captures, plan, effort), ancestor=ancestor, version=version)
