import numpy as np

from chameleon_trainer.models.marquardt import fit_network

ROWS = np.random.default_rng(0).random((400, 2), np.float32)
TARGET = np.sin(4 * ROWS[:, 0]) * ROWS[:, 1]


def test_fits_a_curved_surface_in_a_few_steps():
    assert np.mean((fit_network(ROWS, TARGET).predict(ROWS) - TARGET) ** 2) < TARGET.var() / 100


def test_the_jacobian_matches_finite_differences():
    network = fit_network(ROWS, TARGET, steps=2)
    jacobian = network.jacobian(np.vstack([ROWS.T, np.ones(400)]))
    for slopes, step in zip(jacobian, np.eye(len(jacobian)) * 1e-4, strict=True):
        rise = network.moved(step).predict(ROWS) - network.moved(-step).predict(ROWS)
        np.testing.assert_allclose(rise / 2e-4, slopes, atol=1e-4)
