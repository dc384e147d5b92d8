"""The folders, websites and git repositories that the bot answers from."""

import asyncio
import hashlib
import logging
import shutil
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from yarl import URL

from bot.settings.sources import DocsSettings
from bot.sources.repositories import UnreadableRepository, update_clone
from bot.sources.site_addresses import prefix_of
from bot.sources.websites import MOST_PAGES, Crawl
from bot.workers.web_pages import UnreadablePage
from core.evidence import Audience
from storage.documents.folder import DocumentFolder
from storage.documents.site_copy import SiteCopy

if TYPE_CHECKING:
    from core.search.document_index import SearchIndex

_log = logging.getLogger(__name__)

_RETRY_SECONDS = 900


@dataclass(eq=False)
class Library:
    """A folder of documents with its index. That of a site or a repository is a copy."""

    settings: DocsSettings
    audience: Audience
    folder: DocumentFolder
    copy: Path | None = None
    index: "SearchIndex | None" = None
    next_look: float = 0.0
    is_indexed: bool = False
    """False from a change of its files until the index holds it."""
    next_fetch: float = 0.0
    fault: str = ""
    """Why the last fetch failed."""

    @classmethod
    def of(
        cls, docs: DocsSettings, audience: Audience, data_dir: Path, owner: str = ""
    ) -> "Library":
        if not (docs.site or docs.git):
            assert docs.folder
            return cls(docs, audience, DocumentFolder(docs.folder, docs.url, docs.url_ending))
        name = hashlib.sha256(repr((docs.site, docs.git, docs.branch, docs.path)).encode())
        copy = copies_of(data_dir, owner) / name.hexdigest()[:16]
        if docs.site:
            return cls(docs, audience, SiteCopy(copy, prefix_of(docs.site)), copy)
        copy.mkdir(mode=0o700, parents=True, exist_ok=True)
        (copy / docs.path).mkdir(parents=True, exist_ok=True)
        return cls(
            docs, audience, DocumentFolder(copy / docs.path, docs.url, docs.url_ending), copy
        )

    @property
    def label(self) -> str:
        """It holds no login."""
        if self.settings.site:
            return f"the site {self.settings.site}"
        if self.settings.git:
            return f"the repository {URL(self.settings.git).name or 'of documents'}"
        return f"the folder {self.folder.path.resolve().name}"

    @property
    def is_due(self) -> bool:
        return self.copy is not None and time.monotonic() >= self.next_fetch

    async def fetch(self, private_hosts: Collection[str]) -> None:
        """A failure keeps the last good copy."""
        docs, self.next_fetch = self.settings, time.monotonic() + _RETRY_SECONDS
        try:
            if isinstance(self.folder, SiteCopy):
                await (crawl := Crawl(docs.site, self.folder, private_hosts)).run()
                if crawl.is_cut_short:
                    _log.warning(
                        "Only part of %s was read: the most is %d pages. Give a longer address.",
                        self.label,
                        MOST_PAGES,
                    )
            elif self.copy:
                await update_clone(docs.git, docs.branch, self.copy)
        except (UnreadablePage, UnreadableRepository, OSError) as error:
            self.fault = getattr(error, "strerror", None) or str(error)
            if "private" in self.fault:
                self.fault += "; the operator can list its host in private_link_hosts"
            _log.warning(
                "Could not refresh %s: %s. Any earlier copy is kept.", self.label, self.fault
            )
        else:
            self.fault, self.next_look = "", 0.0
            self.next_fetch = time.monotonic() + 3600 * docs.refresh_hours


def copies_of(data_dir: Path, owner: str) -> Path:
    """`owner` is a server whose admins added sites, or nothing for the operator."""
    name = hashlib.sha256(owner.encode()).hexdigest()[:16] if owner else "configured"
    return data_dir / "copies" / name


async def remove_copy(folder: Path) -> None:
    await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
