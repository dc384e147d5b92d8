"""Documents that an admin uploaded, and the vectors of those in folders. Both are sealed."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
import sqlalchemy as sa
from cachetools import LRUCache
from numpy.typing import NDArray

from core.conversation.events import Server
from core.passages import Section
from storage.database import Database
from storage.errors import StorageError
from storage.schema import documents, folder_vectors, in_server

Uploads = Mapping[str, Sequence[Section]]
"""By file name."""


class UploadRepository:
    """A server's uploads are read once and then held. Each change makes a new mapping."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._held: LRUCache[Server, Uploads] = LRUCache(1000)

    async def of(self, server: Server) -> Uploads:
        if (held := self._held.get(server)) is None:
            async with self._database.begin() as connection:
                rows = await connection.execute(
                    sa.select(documents).where(in_server(documents, server))
                )
                held = dict(self._database.readable(rows, self._upload))
                self._held[server] = held
        return held

    def evict(self, server: Server) -> None:
        self._held.pop(server, None)

    async def put(self, server: Server, name: str, sections: Sequence[Section]) -> None:
        """With no sections, the document is removed."""
        cipher = self._database.cipher
        key = {**server._asdict(), "fingerprint": cipher.fingerprint(name)}
        body = cipher.seal_json([name, list(map(astuple, sections))], "document", *key.values())
        insert = [documents.insert().values(**key, body=body)] if sections else []
        await self._database.run(documents.delete().filter_by(**key), *insert)
        self._held.pop(server, None)

    def _upload(self, row: sa.Row[Any]) -> tuple[str, list[Section]]:
        place = ("document", row.platform, row.server, row.fingerprint)
        name, sections = self._database.cipher.unseal_json(row.body, *place)
        return name, [Section(*fields) for fields in sections]


class VectorRepository:
    """It only saves time: a missing or damaged entry is encoded again."""

    def __init__(self, database: Database, size: int) -> None:
        self._database = database
        self._record = np.dtype([("digest", "V16"), ("vector", "<f2", size)])

    async def load(self, folder: Path) -> dict[bytes, NDArray[np.float16]]:
        cipher = self._database.cipher
        key = self._key(folder)
        for row in await self._database.rows(sa.select(folder_vectors).filter_by(fingerprint=key)):
            with suppress(StorageError, ValueError):
                records = np.frombuffer(cipher.unseal(row.body, key.encode()), self._record)
                return dict(zip(map(bytes, records["digest"]), records["vector"], strict=True))
        return {}

    async def save(self, folder: Path, vectors: Mapping[bytes, NDArray[np.float16]]) -> None:
        cipher = self._database.cipher
        key = self._key(folder)
        body = cipher.seal(np.array(list(vectors.items()), self._record).tobytes(), key.encode())
        await self._database.run(
            folder_vectors.delete().filter_by(fingerprint=key),
            folder_vectors.insert().values(fingerprint=key, body=body),
        )

    async def keep_only(self, folders: Sequence[Path]) -> None:
        keys = list(map(self._key, folders))
        await self._database.run(
            folder_vectors.delete().where(folder_vectors.c.fingerprint.not_in(keys))
        )

    def _key(self, folder: Path) -> str:
        return self._database.cipher.fingerprint(str(folder.resolve()))
