"""How much watching a log stands for, to measure false incidents against."""

import numpy as np

from chameleon_sensor.features.extract import Extracted
from chameleon_trainer.simulate.addresses import is_at

DAY = 86400
LONGEST_SILENCE = 2 * DAY  # after a longer one the device was away, and was not being watched


def device_days(extracted: Extracted, device: str | None = None) -> float:
    """The time between the connections that each device opened, summed; or just that of one device."""
    rows = extracted.rows
    own = extracted.outbound & (is_at(rows, "orig", device) if device else True)
    addresses, times = rows["orig_lo"][own], rows["ts"][own]
    order = np.lexsort((times, addresses))
    gaps = np.diff(times[order])[np.diff(addresses[order]) == 0]
    return float(gaps[gaps <= LONGEST_SILENCE].sum() / DAY)
