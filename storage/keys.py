"""Finding the encryption key, or making it on first run."""

import logging
import os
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

    def cipher_for(self, database: Path, key_ids: Collection[str]) -> Cipher:
        """`key_ids` are those that the database was written with. Only a new one gets a new key."""
        afresh = f"or move {database} aside to start afresh (nothing was changed)"
        if self.text is None and not self.file.exists():
            if key_ids:
                raise EncryptionKeyError(
                    f"The database is encrypted but its key file {self.file} is missing; "
                    f"restore that file, set CHIMEIN_KEY, {afresh}."
                )
            self._create_file()
        origin = str(self.file) if self.text is None else "CHIMEIN_KEY"
        cipher = Cipher.from_text(self._read_file() if self.text is None else self.text, origin)
        if any(key_id != cipher.key_id for key_id in key_ids):
            raise EncryptionKeyError(
                f"The key in {origin} is not the one that the database was encrypted with; "
                f"use the original key, {afresh}."
            )
        return cipher

    def _read_file(self) -> str:
        if os.name == "posix" and self.file.stat().st_mode & 0o077:
            _log.warning("Other users can read the key; run: chmod 600 %s", self.file)
        return self.file.read_text(encoding="utf-8-sig", errors="replace")

    def _create_file(self) -> None:
        with replacing(self.file) as scratch:
            scratch.touch(mode=0o600)
            with scratch.open("w", encoding="ascii") as file:
                print(new_key(), file=file, flush=True)
                os.fsync(file.fileno())
        _log.info(
            "Made the encryption key %s. Stored messages cannot be read without it.", self.file
        )
