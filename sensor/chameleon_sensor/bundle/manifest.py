"""A bundle's description of itself."""

import hashlib
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from chameleon_sensor.errors import UserError

FORMAT = 1
MANIFEST = "manifest.json"
STARTER = Path(__file__).parent / "starter"
MAX_FILE_BYTES = 16 << 20

Positive = Annotated[float, Meta(gt=0)]
Version = Annotated[str, Meta(pattern=r"\A\w[\w.+-]{0,63}\Z")]


class Model(Struct, frozen=True):
    """An ONNX graph: float32 [rows, features] in, one float32 score a row out."""

    file: Annotated[str, Meta(pattern=r"\A\w[\w.-]*\.onnx\Z")]
    sha256: str
    features: Annotated[list[str], Meta(min_length=1)]


class Screen(Struct, frozen=True):
    """A few trees that imitate the classifier. Its score stands if it is no more than `low`."""

    model: Model
    low: float


class Thresholds(Struct, frozen=True):
    malicious: Annotated[float, Meta(gt=0, lt=1)]  # a connection above this is evidence
    anomaly: Positive  # and so is one above this, on a device that is seldom unusual
    alert: Positive  # the fading sum of evidence that makes an incident `medium`


class Manifest(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    version: Version
    classifier: Model
    autoencoder: Model
    screen: Screen | None = None
    thresholds: Thresholds
    usual: dict[str, float]  # each feature's median on benign traffic, to explain verdicts by
    trained_on: dict[str, Any] = {}
    scores: dict[str, Any] = {}

    @property
    def models(self) -> tuple[Model, ...]:
        return self.classifier, self.autoencoder, *([self.screen.model] if self.screen else [])


class _Format(Struct):
    format: int


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}; a bundle is a folder from `chameleon-trainer train`") from error
    if len(content) > MAX_FILE_BYTES:
        raise UserError(f"{path} is over {MAX_FILE_BYTES >> 20} MB, too large for a gateway; use a smaller model")
    return content


def read_manifest(folder: Path) -> Manifest:
    content = _read(folder / MANIFEST)
    try:
        found = msgspec.json.decode(content, type=_Format).format
        if found != FORMAT:
            raise UserError(f"{folder} has bundle format {found}, and this sensor reads {FORMAT}; upgrade the sensor")
        return msgspec.json.decode(content, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{folder / MANIFEST} is damaged ({error}); copy or train the bundle again") from error


def read_model(folder: Path, model: Model) -> bytes:
    content = _read(folder / model.file)
    if hashlib.sha256(content).hexdigest() != model.sha256:
        raise UserError(f"{folder / model.file} is damaged (its hash is not the manifest's); copy the bundle again")
    return content
