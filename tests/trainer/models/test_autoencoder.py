import numpy as np
import onnx
import pytest

from chameleon_sensor.errors import UserError
from chameleon_trainer.models.autoencoder import Design, train_autoencoder
from chameleon_trainer.models.export import check_parity, export_autoencoder


def traffic(count, seed):
    """Bytes follow packets; one column is constant, and one is signed."""
    random = np.random.default_rng(seed)
    packets = random.lognormal(4, 1.5, count)
    columns = [packets, packets * 500, np.zeros(count), random.normal(0, 1, count)]
    return np.column_stack(columns).astype(np.float32)


@pytest.mark.parametrize(
    "settings",
    [{"loss": "mse"}, {"loss": "mae", "scaling": "standard"}, {"loss": "cross-entropy"}],
)
def test_a_broken_relation_scores_high_in_keras_and_onnx(settings):
    model = train_autoencoder(traffic(2000, 0), Design((16, 16), batch=100, **settings))
    usual, odd = traffic(500, 1), traffic(500, 2)
    odd[:, 1] /= 500
    assert np.median(model.score(odd)) > np.quantile(model.score(usual), 0.95)
    rows = np.vstack([usual, odd, usual * 1e9, -usual])
    assert check_parity(export_autoencoder(model), rows, model.score(rows)) < 1e-4


def test_the_seed_decides_the_exported_bytes():
    design = Design((4,), dropout=0.5, epochs=2, log=False)
    rows = traffic(100, 0)
    first, again, other = (export_autoencoder(train_autoencoder(rows, design, seed)) for seed in (3, 3, 4))
    assert first == again != other
    operators = [node.op_type for node in onnx.load_from_string(first).graph.node]
    assert operators == ["Gemm", "Relu", "Gemm", "Sub", "Abs", "Gemm", "Reshape"]


def test_export_keeps_precision_far_from_zero():
    rows = traffic(100, 0) + np.float32([0, 0, 3e8, 1e6])
    model = train_autoencoder(rows, Design((4,), epochs=1, log=False))
    assert check_parity(export_autoencoder(model), rows, model.score(rows)) < 1e-4


def test_refuses_missing_values():
    with pytest.raises(UserError, match="finite"):
        train_autoencoder(np.float32([[1, np.nan]]), Design())
