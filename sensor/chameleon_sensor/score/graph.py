"""One ONNX model, run on the columns that it chose."""

import os
from collections.abc import Sequence

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnxruntime.capi import onnxruntime_pybind11_state as runtime

from chameleon_sensor.errors import UserError
from chameleon_sensor.features.catalogue import NAMES
from chameleon_sensor.score.gather import gather

Floats = NDArray[np.float32]
_FAULTS: tuple[type[Exception], ...] = (
    *(each for each in vars(runtime).values() if isinstance(each, type) and issubclass(each, Exception)),
    *(ValueError, IndexError, RuntimeError),
)
_BATCH = 1024  # rows; a network's layers then stay in the processor's cache


def open_session(content: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # A graph can name files to take its weights from. Sending it to look where no file can be refuses them all.
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"], enable_fallback=False)


class Graph:
    def __init__(self, content: bytes, columns: Sequence[int], name: str) -> None:
        self.columns = np.array(columns, np.int32)
        self._takes_all = list(columns) == list(range(len(NAMES)))
        trial = np.ones((3, len(columns)), np.float32)
        try:
            self._session = open_session(content)
            self._input = self._session.get_inputs()[0].name
            scores = self._session.run(None, {self._input: trial})[0]
        except _FAULTS as error:
            cause = " ".join(str(error).split())
            raise UserError(f"{name} cannot be run ({cause}); copy or train the bundle again") from error
        if not isinstance(scores, np.ndarray) or scores.shape != (3,) or not np.isfinite(scores).all():
            raise UserError(f"{name} does not give one finite score a row; copy or train the bundle again")

    def __call__(self, features: Floats) -> Floats:
        """Score rows of the whole catalogue."""
        scores, chosen = np.empty(len(features), np.float32), np.empty((_BATCH, len(self.columns)), np.float32)
        for start in range(0, len(features), _BATCH):
            batch = features[start : start + _BATCH]
            if not self._takes_all:
                gather(batch, self.columns, chosen)
                batch = chosen[: len(batch)]
            scores[start : start + _BATCH] = self._session.run(None, {self._input: batch})[0]
        return scores
