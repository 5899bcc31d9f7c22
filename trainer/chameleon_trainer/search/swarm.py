"""Particle swarm optimisation, with the constants of Chohra et al. (2022) or its own."""

import math
from collections.abc import Sequence

import numpy as np

from chameleon_trainer.search.optimiser import Optimiser, Outcome, Rounds, winner
from chameleon_trainer.search.space import Point, Space, point_at, position_of

INERTIA = 0.5
C2 = 2.0


class Swarm(Optimiser):
    """Particles drawn to their own best position by `c1`, and to the swarm's by `C2`.

    The swarm has no best, and so no pull, until some fitness exceeds `floor`. An `adaptive`
    swarm resets its constants at each step from the share of particles that just improved:
    while many do, they keep their speed and their own course; when few do, they close in.
    """

    def __init__(
        self,
        space: Space,
        *,
        seed: int = 0,
        budget: int = 450,
        particles: int = 15,
        iterations: int = 30,
        c1: float = 2.0,
        adaptive: bool = False,
        tolerance: float = 0.0,
        floor: float = -math.inf,
        start: Sequence[Point] = (),
    ) -> None:
        super().__init__(budget, tolerance)
        self.space = space
        self.seed = seed
        self.particles = max(particles, len(start))
        self.iterations = iterations
        self.c1 = c1
        self.adaptive = adaptive
        self.floor = floor
        self.start = start

    def constants(self, improved: float) -> tuple[float, float, float]:
        """Inertia, `c1` and `c2` for a step after which this share of particles improved."""
        if self.adaptive:
            return 0.3 + 0.6 * improved, 1.0 + improved, C2 - improved
        return INERTIA, self.c1, C2

    def rounds(self) -> Rounds:
        random = np.random.default_rng(self.seed)
        shape = (self.particles, len(self.space))
        position = random.random(shape)
        velocity = random.uniform(-0.5, 0.5, shape)
        for particle, point in enumerate(self.start):
            position[particle] = position_of(self.space, point)

        visited = []
        results: list[list[Outcome]] = []  # by step, then particle
        for step in range(self.iterations):
            visited.append(position)
            results.append((yield [point_at(self.space, row) for row in position]))

            path = np.stack(visited)
            best_steps = np.array([winner(own, self.tolerance) for own in zip(*results, strict=True)])
            own_best = path[best_steps, np.arange(self.particles)]
            everyone = [outcome for outcomes in results for outcome in outcomes]
            leader = winner(everyone, self.tolerance)
            led = everyone[leader].fitness > self.floor
            swarm_best = np.concatenate(visited)[leader] if led else position

            inertia, c1, c2 = self.constants(float(np.mean(best_steps == step)) if step else 0.5)
            velocity = (
                inertia * velocity
                + c1 * random.random(shape) * (own_best - position)
                + c2 * random.random(shape) * (swarm_best - position)
            )
            position = np.clip(position + velocity, 0.0, 1.0)
