"""Finding the encryption key, making it on first run, and changing it for the next."""

import logging
import os
import shutil
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from core.files import replacing
from storage.cipher import Cipher, new_key
from storage.errors import EncryptionKeyError

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class KeySource:
    file: Path
    text: str | None = field(default=None, repr=False)
    """The key itself, from CHIMEIN_KEY. It wins over the file."""

    def cipher_for(self, database: object, key_ids: Collection[str]) -> Cipher:
        """`key_ids` are those that the database was written with. Only a new one gets a new key."""
        if self._next.exists() and _cipher_in(self._next).key_id in key_ids:
            self.adopt_next()  # A rotation was cut short after its commit.
        afresh = f"or move {database} aside to start afresh (nothing was changed)"
        if self.text is None and not self.file.exists():
            if key_ids:
                raise EncryptionKeyError(
                    f"The database is encrypted but its key file {self.file} is missing; "
                    f"restore that file, set CHIMEIN_KEY, {afresh}."
                )
            _write_new_key(self.file)
            _log.info(
                "Made the encryption key %s. Stored messages cannot be read without it.", self.file
            )
        origin = str(self.file) if self.text is None else "CHIMEIN_KEY"
        cipher = _cipher_in(self.file) if self.text is None else Cipher.from_text(self.text, origin)
        if any(key_id != cipher.key_id for key_id in key_ids):
            raise EncryptionKeyError(
                f"The key in {origin} is not the one that the database was encrypted with, whose "
                f"id is {min(key_ids)}; use the original key, {afresh}."
            )
        return cipher

    def prepare_next(self) -> Cipher:
        _write_new_key(self._next)
        return _cipher_in(self._next)

    def adopt_next(self) -> Path | None:
        """Returns where the file's old key is kept, since older backups need it."""
        kept = None
        if self.file.exists():
            kept = self.file.with_name(f"{self.file.name}.{_cipher_in(self.file).key_id}")
            shutil.copy2(self.file, kept)
        self._next.replace(self.file)
        return kept

    @property
    def _next(self) -> Path:
        return self.file.with_name(f"{self.file.name}.next")


def _cipher_in(file: Path) -> Cipher:
    if os.name == "posix" and file.stat().st_mode & 0o077:
        _log.warning("Other users can read the key; run: chmod 600 %s", file)
    return Cipher.from_text(file.read_text(encoding="utf-8-sig", errors="replace"), str(file))


def _write_new_key(path: Path) -> None:
    with replacing(path) as scratch:
        scratch.touch(mode=0o600)
        with scratch.open("w", encoding="ascii") as file:
            print(new_key(), file=file, flush=True)
            os.fsync(file.fileno())
    if os.name == "posix":  # Its name must reach the disk too, before anything is sealed with it.
        folder = os.open(path.parent, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)
