"""The lasting choices of one device or one attack: its ports, periods and sizes."""

import math
import random

import numpy as np

from chameleon_trainer.simulate.addresses import public

MINUTE, HOUR, DAY = 60.0, 3600.0, 86400.0
ROUND_PERIODS = (1, 2, 3, 5, 10, 15, 20, 30, 45, 60, 90, 120, 180, 300, 600, 900, 1200, 1800, 3600, 7200, 14400, 21600)
CLOUD_PORTS = (8883, 1883, 8443, 8080, 5222, 5223, 5228, 5671, 8000, 8886, 9000, 9443)


class Traits(random.Random):
    """Draws that must not depend on any traffic, so that one seed gives the same device in every stretch of time."""

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def scale(self, low: float, high: float) -> float:
        """A value whose order of magnitude is uniform."""
        return low * math.exp(self.random() * math.log(high / low))

    def count(self, low: int, high: int) -> int:
        return min(high, int(self.scale(low, high + 1)))

    def period(self, low: float, high: float) -> float:
        """Seconds between repeats. Programmers like round ones, and the work done in between adds a little."""
        value = self.scale(low, high)
        if value <= ROUND_PERIODS[-1] and self.chance(0.6):
            value = min(ROUND_PERIODS, key=lambda period: abs(period - value))
            return value + self.choice((0, 0, self.scale(0.005, 0.3)))
        return value

    def key(self) -> int:
        return self.getrandbits(48)

    def server(self) -> int:
        return int(public(self.key())[0])

    def odd_port(self) -> int:
        """A port that someone made up. Vendors and botnet authors have the same taste."""
        match self.randrange(8):
            case 0:
                return self.randint(1, 9) * self.choice((111, 1111, 1000, 1001))
            case 1:
                return self.randint(2, 60) * 1000 + self.randrange(12)
            case 2 | 3 | 4:
                return self.randint(1024, 10999)
            case _:
                return self.randint(1024, 65535)

    def cloud_port(self) -> int:
        return self.choices((443, 80, self.choice(CLOUD_PORTS), self.odd_port()), (50, 16, 17, 17))[0]


def new_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(1 << 62))
