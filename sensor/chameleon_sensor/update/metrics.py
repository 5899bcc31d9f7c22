"""The result of the latest check, for Prometheus."""

from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from chameleon_sensor.bundle.shelf import CAUSES, Check, Contents, Shelf
from chameleon_sensor.errors import UserError


class UpdateCollector(Collector):
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            contents = self._shelf.read()
        except (UserError, OSError) as error:
            contents = Contents(check=Check(0, "failed", "storage", str(error)))
        check = contents.check
        yield GaugeMetricFamily(
            "chameleon_update_last_check_timestamp_seconds",
            "When the gateway last checked for a new model; 0 if never.",
            check.at if check else 0,
        )
        yield GaugeMetricFamily(
            "chameleon_update_last_success_timestamp_seconds",
            "When a check last succeeded, with or without a new model; 0 if never.",
            contents.last_success or 0,
        )
        failed = GaugeMetricFamily(
            "chameleon_update_failed", "1 for the cause of the latest check's failure.", labels=["cause"]
        )
        for cause in CAUSES:
            failed.add_metric([cause], check is not None and check.cause == cause)
        yield failed
