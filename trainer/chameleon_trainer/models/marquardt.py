"""A small tanh network fitted by Levenberg-Marquardt: the fitness of a feature subset."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

FIRST_DAMPING = 10.0
LEAST_DAMPING = 1e-2  # below this, float32 curvature is too coarse to solve with
MOST_DAMPING = 1e6


@dataclass(frozen=True)
class Network:
    """One hidden layer and one linear output. Each layer's last weight is its bias."""

    hidden: Floats  # [units, inputs + 1]
    output: Floats  # [units + 1]

    def predict(self, rows: Floats) -> Floats:
        predicted: Floats = self.output @ self.activations(_with_bias(rows.T))
        return predicted

    def activations(self, inputs: Floats) -> Floats:
        return _with_bias(np.tanh(self.hidden @ inputs))

    def jacobian(self, inputs: Floats) -> Floats:
        """The output's slope for each weight and each row: [weights, rows]."""
        active = self.activations(inputs)
        slopes = self.output[:-1, None] * (1 - active[:-1] ** 2)
        jacobian = np.empty((self.hidden.size + self.output.size, inputs.shape[1]), np.float32)
        by_unit = jacobian[: self.hidden.size].reshape(*self.hidden.shape, -1)
        np.multiply(slopes[:, None], inputs, out=by_unit)
        jacobian[self.hidden.size :] = active
        return jacobian

    def moved(self, step: Floats) -> Network:
        hidden, output = np.split(step, [self.hidden.size])
        return Network(self.hidden + hidden.reshape(self.hidden.shape), self.output + output)


def _with_bias(columns: Floats) -> Floats:
    return np.vstack([columns, np.ones((1, columns.shape[1]), np.float32)])


def fit_network(rows: Floats, target: Floats, *, units: int = 8, steps: int = 20, seed: int = 0) -> Network:
    """Minimise the squared error on `rows`, whose values lie between 0 and 1."""
    random = np.random.default_rng(seed)
    slopes = random.normal(0, 2 / np.sqrt(rows.shape[1]), (units, rows.shape[1]))
    # Each unit starts with its steep part on some row, so that none starts saturated.
    biases = -(slopes * rows[random.integers(len(rows), size=units)]).sum(axis=1)
    network = Network(
        np.column_stack([slopes, biases]).astype(np.float32),
        random.normal(0, 0.1, units + 1).astype(np.float32),
    )

    inputs = _with_bias(rows.T)
    residual = target - network.output @ network.activations(inputs)
    damping = FIRST_DAMPING
    for _ in range(steps):
        jacobian = network.jacobian(inputs)
        curvature, gradient = jacobian @ jacobian.T, jacobian @ residual
        while True:
            step = np.linalg.solve(curvature + damping * np.eye(len(gradient)), gradient)
            tried = network.moved(step.astype(np.float32))
            left = target - tried.output @ tried.activations(inputs)
            if left @ left < residual @ residual:
                break
            damping *= 4
            if damping > MOST_DAMPING:
                return network
        network, residual, damping = tried, left, max(damping / 3, LEAST_DAMPING)
    return network
