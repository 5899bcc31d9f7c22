"""A dense autoencoder in Keras. A row's score is the L1 distance to its reconstruction."""

import contextlib
import functools
import os
import threading
from dataclasses import dataclass
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from chameleon_sensor.errors import UserError

Floats = NDArray[np.float32]
Loss = Literal["mse", "mae", "cross-entropy"]

# A column that barely varies in training must not turn a slight change into a huge score.
LEAST_SPREAD = 0.05
SCORED_AT_ONCE = 16384
_BUILDING = threading.Lock()  # searches train in threads, but Keras builds and traces in one at a time


class Design(msgspec.Struct, frozen=True):
    widths: tuple[int, ...] = (32, 8, 32)
    loss: Loss = "mse"
    l2: float = 1e-5
    dropout: float = 0.0
    batch: int = 1024
    epochs: int = 10
    rate: float = 0.01  # Adam's first learning rate, which falls along a cosine
    log: bool = True
    scaling: Literal["range", "standard"] = "range"

    def __post_init__(self) -> None:
        if self.loss == "cross-entropy" and self.scaling != "range":
            raise ValueError("cross-entropy needs inputs from 0 to 1: use scaling='range'")


@dataclass(frozen=True)
class Scaling:
    """`(log(max(x + shift, 1)) - centre) / spread`, without the logarithm if `shift` is None."""

    shift: Floats | None
    centre: Floats
    spread: Floats

    @classmethod
    def fitted(cls, rows: Floats, design: Design) -> Scaling:
        # A column with negative values gets as much room again below its least.
        shift = 1 - 2 * rows.min(axis=0).clip(max=0) if design.log else None
        values = _compressed(rows, shift)
        if design.scaling == "range":
            centre, spread = values.min(axis=0), np.ptp(values, axis=0)
        else:
            centre, spread = values.mean(axis=0, dtype=float), values.std(axis=0, dtype=float)
        spread = np.where(spread > 0, spread.clip(LEAST_SPREAD), 1)
        return cls(shift, centre.astype(np.float32), spread.astype(np.float32))

    def __call__(self, rows: Floats) -> Floats:
        return (_compressed(rows, self.shift) - self.centre) / self.spread


def _compressed(rows: Floats, shift: Floats | None) -> Floats:
    return rows if shift is None else np.log(np.maximum(rows + shift, 1))


@dataclass(frozen=True)
class Autoencoder:
    design: Design
    scaling: Scaling
    network: Any  # a keras.Sequential

    def errors(self, rows: Floats) -> Floats:
        """How far each value lies from its reconstruction, in scaled units."""
        errors = np.empty(rows.shape, np.float32)
        for start in range(0, len(rows), SCORED_AT_ONCE):
            scaled = self.scaling(rows[start : start + SCORED_AT_ONCE])
            rebuilt = self.network(scaled).numpy()
            if self.design.loss == "cross-entropy":  # the softmax gives shares of the row's total
                rebuilt = rebuilt * scaled.sum(axis=1, keepdims=True)
            errors[start : start + SCORED_AT_ONCE] = np.abs(scaled - rebuilt)
        return errors

    def score(self, rows: Floats) -> Floats:
        scores: Floats = self.errors(rows).sum(axis=1)
        return scores


@functools.cache
def load_tensorflow() -> Any:
    """TensorFlow, quiet and on one thread, so that sums do not depend on the number of cores."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    import tensorflow as tf

    tf.get_logger().setLevel("ERROR")
    with contextlib.suppress(RuntimeError):  # the calling program has already started it
        tf.config.threading.set_intra_op_parallelism_threads(1)
        tf.config.threading.set_inter_op_parallelism_threads(1)
    return tf


def _network(keras: Any, width: int, design: Design, random: np.random.Generator) -> Any:
    def seed() -> int:
        return int(random.integers(2**31))

    def dense(units: int, activation: str | None) -> Any:
        return keras.layers.Dense(
            units,
            activation,
            kernel_initializer=keras.initializers.GlorotUniform(seed()),
            kernel_regularizer=keras.regularizers.L2(design.l2),
        )

    layers = [keras.Input((width,))]
    for units in design.widths:
        layers.append(dense(units, "relu"))
        if design.dropout:
            layers.append(keras.layers.Dropout(design.dropout, seed=seed()))
    layers.append(dense(width, "softmax" if design.loss == "cross-entropy" else None))
    return keras.Sequential(layers)


def _learning_step(tf: Any, network: Any, design: Design, batch: int, steps: int) -> Any:
    """One step of Adam as a graph. For a network this small, Model.fit spends longer setting up than learning."""
    keras = tf.keras
    adam = keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(design.rate, steps))
    adam.build(network.trainable_variables)

    def cross_entropy(inputs: Any, shares: Any) -> Any:
        # Keras's own has the wrong gradient unless each row of inputs sums to 1.
        return -tf.reduce_sum(inputs * tf.math.log(shares + 1e-7), axis=1)

    loss = cross_entropy if design.loss == "cross-entropy" else keras.losses.get(design.loss)

    def learn(inputs: Any) -> None:
        with tf.GradientTape() as tape:
            error = tf.reduce_mean(loss(inputs, network(inputs, training=True)))
            error += tf.add_n(network.losses)
        adam.apply(tape.gradient(error, network.trainable_variables))

    shape = tf.TensorSpec((batch, network.input_shape[1]), tf.float32)
    return tf.function(learn, autograph=False).get_concrete_function(shape)


def train_autoencoder(rows: Floats, design: Design, seed: int = 0) -> Autoencoder:
    """Learn to reconstruct `rows`. The same rows, design and seed give the same weights."""
    if not len(rows) or not np.isfinite(rows).all():
        raise UserError("the autoencoder needs at least one benign row, and only finite values")
    random = np.random.default_rng(seed)
    scaling = Scaling.fitted(rows, design)
    scaled = scaling(rows)
    batch = min(design.batch, len(rows))
    batches = len(rows) // batch
    with _BUILDING:
        tf = load_tensorflow()
        network = _network(tf.keras, rows.shape[1], design, random)
        step = _learning_step(tf, network, design, batch, design.epochs * batches)
    for _ in range(design.epochs):
        for chosen in random.permutation(len(rows))[: batches * batch].reshape(batches, batch):
            step(tf.constant(scaled[chosen], tf.float32))
    return Autoencoder(design, scaling, network)
