"""The signing keys, and the chain of roots that says which of them count."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.serialization import load_pem_private_key
from securesystemslib.signer import CryptoSigner
from tuf.api.exceptions import RepositoryError
from tuf.api.metadata import Metadata, Root

from chameleon_sensor.errors import UserError
from chameleon_sensor.files import staged, write_atomically

LIFETIME_DAYS = {"root": 5 * 365, "targets": 90, "snapshot": 30, "timestamp": 7}
ONLINE = ("targets", "snapshot", "timestamp")


def expiry(role: str) -> datetime:
    return datetime.now(UTC).replace(microsecond=0) + timedelta(days=LIFETIME_DAYS[role])


def _load(file: Path) -> CryptoSigner:
    try:
        return CryptoSigner(load_pem_private_key(file.read_bytes(), None))
    except (ValueError, TypeError) as error:
        raise UserError(f"{file} is no unencrypted private key in PEM form; restore it from a copy") from error


class Keys:
    """A folder that only its owner can read. Everything but a change of root works without the root's key."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def create(self) -> None:
        with staged(self.folder) as draft:
            draft.mkdir(mode=0o700)
            keys, root = Keys(draft), Root(expires=expiry("root"))
            signers = {role: keys._generate(role) for role in LIFETIME_DAYS}
            for role, signer in signers.items():
                root.add_key(signer.public_key, role)
            keys._append(root, [signers["root"]])

    def roots(self) -> list[Path]:
        return sorted(self.folder.glob("*.root.json"), key=lambda file: int(file.name.partition(".")[0]))

    def root(self) -> Root:
        try:
            return Metadata[Root].from_bytes(self.roots()[-1].read_bytes()).signed
        except (IndexError, RepositoryError) as error:
            raise UserError(f"{self.folder} has no valid root; restore the folder from a backup") from error

    def file(self, role: str) -> Path:
        """Where the role's key is, unless it was taken away."""
        return self._file(role, self.root().roles[role].keyids[0])

    def signers(self, role: str) -> list[CryptoSigner]:
        """The role's key, and during a rotation its old one too, so that either root accepts what they sign."""
        if not self.file(role).exists():
            raise UserError(f"{self.file(role)} is missing; restore it, or run `repository rotate {role}`")
        return [_load(file) for file in sorted(self.folder.glob(f"{role}-*.pem"))]

    def discard_retired(self) -> None:
        for role in ONLINE:
            for file in set(self.folder.glob(f"{role}-*.pem")) - {self.file(role)}:
                file.unlink()

    def advance(self, root_key: Path | None, rotate: Iterable[str] = ()) -> None:
        """Sign the next root, with a new expiry and a new key for each role in `rotate`."""
        root, usual = self.root(), self.file("root")
        if root_key is None and not usual.exists():
            raise UserError(f"the root key {usual.name} is offline; name its file with --root-key")
        signers = [_load(root_key or usual)]
        if signers[0].public_key.keyid not in root.roles["root"].keyids:
            raise UserError(f"{root_key or usual} is not this repository's root key, which was made as {usual.name}")
        for role in dict.fromkeys(rotate):
            signer = self._generate(role)
            root.revoke_key(root.roles[role].keyids[0], role)
            root.add_key(signer.public_key, role)
            if role == "root":
                signers.append(signer)
        root.version += 1
        root.expires = expiry("root")
        self._append(root, signers)
        if len(signers) > 1:
            usual.unlink(missing_ok=True)

    def _file(self, role: str, keyid: str) -> Path:
        return self.folder / f"{role}-{keyid[:8]}.pem"

    def _generate(self, role: str) -> CryptoSigner:
        signer = CryptoSigner.generate_ed25519()
        write_atomically(self._file(role, signer.public_key.keyid), signer.private_bytes, 0o600)
        return signer

    def _append(self, root: Root, signers: list[CryptoSigner]) -> None:
        write_atomically(self.folder / f"{root.version}.root.json", sign(Metadata(root), signers), 0o600)


def sign(metadata: Metadata[Any], signers: Iterable[CryptoSigner]) -> bytes:
    for signer in signers:
        metadata.sign(signer, append=True)
    return metadata.to_bytes()
