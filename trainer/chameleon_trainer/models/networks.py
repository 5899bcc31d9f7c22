"""The labeller's two neural networks."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from chameleon_trainer.models.autoencoder import load_tensorflow

BATCH = 128
EPOCHS = 1.5
PREDICTION_BATCH = 512


class Network:
    """A Keras classifier with scikit-learn's two methods. It standardises its own inputs."""

    def __init__(self, shape: Literal["convolutional", "feed-forward"], seed: int) -> None:
        self.shape, self.seed = shape, seed

    def fit(self, features: NDArray[np.float32], labels: NDArray[np.int8]) -> Network:
        keras = load_tensorflow().keras
        keras.utils.set_random_seed(self.seed)
        squashed = np.arcsinh(features)
        self._mean, spread = squashed.mean(axis=0), squashed.std(axis=0)
        self._spread = np.where(spread > 1e-6, spread, np.float32(1))
        inputs = self._scaled(features)
        layers = [*self._layers(keras.layers, inputs.shape[1]), keras.layers.Dense(1, activation="sigmoid")]
        self._model = keras.Sequential([keras.Input(inputs.shape[1:]), *layers])
        # Pooling over all positions forgets which feature is which, so the convolutional one is slow to learn.
        first_rate = 0.01 if self.shape == "convolutional" else 0.001
        steps = max(100, round(EPOCHS * len(inputs) / BATCH))
        rate = keras.optimizers.schedules.CosineDecay(first_rate, steps)
        self._model.compile(keras.optimizers.Adam(rate), "binary_crossentropy", jit_compile=False)
        rng, targets = np.random.default_rng(self.seed), labels.astype(np.float32)
        for _ in range(steps):
            batch = rng.integers(len(inputs), size=BATCH)
            self._model.train_on_batch(inputs[batch], targets[batch])
        return self

    def predict_proba(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        starts = range(0, len(features), PREDICTION_BATCH)
        batches = (self._scaled(features[start : start + PREDICTION_BATCH]) for start in starts)
        positive = np.concatenate([self._model.predict_on_batch(batch) for batch in batches])
        return np.hstack([1 - positive, positive])

    def _scaled(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        scaled = np.clip((np.arcsinh(features) - self._mean) / self._spread, -10, 10)
        # A filter of width three and a pool of two need four columns.
        return np.pad(scaled, ((0, 0), (0, max(0, 4 - scaled.shape[1])))).astype(np.float32)

    def _layers(self, layers: Any, width: int) -> list[Any]:
        def norm() -> Any:
            return layers.BatchNormalization(momentum=0.9)  # the default needs thousands of steps to settle

        if self.shape == "convolutional":
            filters = [layers.Reshape((width, 1)), layers.Conv1D(64, 3, activation="relu"), norm()]
            body = [*filters, layers.MaxPooling1D(2), layers.GlobalMaxPooling1D()]
        else:
            body = [layer for units in (128, 256, 512) for layer in (layers.Dense(units, activation="relu"), norm())]
        return [*body, layers.Dense(512, activation="relu")]
