"""Chameleon's offline trainer. `SwarmSelector` and `ParetoSelector` are scikit-learn selectors."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from chameleon_trainer.selection.estimators import ParetoSelector, SwarmSelector

__all__ = ["ParetoSelector", "SwarmSelector"]


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `--help` does not wait for scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from chameleon_trainer.selection import estimators

    return getattr(estimators, name)
