"""Reading the files, images and links that a question is about. None of it is stored."""

import asyncio
import logging
from collections.abc import Awaitable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from bot.errors import PassingError
from bot.outlet import Attachment, Outlet
from bot.workers import images
from bot.workers.web_pages import UnreadablePage, fetch_page
from core.conversation.events import Message
from core.evidence import Document, Evidence, Kind
from core.generators.base import Abilities
from core.guard.links import web_links_in
from core.passages import with_tabs_as_labels
from core.policy.rules import Rules
from core.prompts.context import is_image
from core.prompts.request import Image, Material, Request, Unread
from core.text.secrets import without_secrets
from storage.documents.apart import read_apart
from storage.documents.reading import UnreadableDocument, read_text

_log = logging.getLogger(__name__)

LARGEST_ATTACHMENT = 10 * 2**20
LONGEST_TEXT = 2_000_000
MOST_FILES, MOST_LINKS = 4, 2
_SECONDS = 20

_Result = TypeVar("_Result")
Read = Mapping[tuple[str, str], Material | Image]
"""By the id of the message that holds it, and its name or address."""


@dataclass(frozen=True)
class MaterialReader:
    outlet: Outlet
    private_hosts: Collection[str]

    async def read(self, about: Sequence[Message], rules: Rules, abilities: Abilities) -> Read:
        """What is turned off, past a limit or unreadable is left out, and the reply says so."""
        takes_images = rules.read_images and (abilities.sees_images or images.has_ocr())

        def is_wanted(name: str) -> bool:
            return takes_images if is_image(name) else rules.read_files

        files: list[tuple[Message, Attachment]] = []
        for message in about:
            if any(map(is_wanted, message.content.attachments)):
                listed = await _or_nothing(message, self.outlet.attachments(message)) or ()
                files += [(message, file) for file in listed if is_wanted(file.name)]
        links = [(m, link) for m in about if rules.read_links for link in web_links_in(m.text)]
        jobs = [
            *((m, file.name, _file(file, abilities)) for m, file in files[:MOST_FILES]),
            *((m, link, self._page(link)) for m, link in links[:MOST_LINKS]),
        ]
        results = await asyncio.gather(*(_or_nothing(message, job) for message, _, job in jobs))
        return {(m.id, name): got for (m, name, _), got in zip(jobs, results, strict=True) if got}

    async def _page(self, link: str) -> Material | Image:
        ending, data = await fetch_page(link, self.private_hosts)
        return await _material(link, ending, data)


def with_materials(
    request: Request, about: Sequence[Message], read: Read
) -> tuple[Request, list[Evidence]]:
    """Only what those messages still hold is used."""
    taken, evidence, unread, has_image = [], [], set(), False
    for message in about:
        line, files = Evidence.of(message), message.content.attachments
        for name in (*files, *web_links_in(message.text)):
            if got := read.get((message.id, name)):
                taken.append(got)
                kind = Kind.ATTACHMENT if name in files else Kind.PAGE
                evidence += [line, Evidence(kind, "", Document(name), line.audience)]
            elif name in files and is_image(name):
                has_image = True
            elif name not in files or "." in name:  # A sticker's name has no ending.
                unread.add(Unread.FILE if name in files else Unread.LINK)
    request = replace(
        request,
        materials=[got for got in taken if isinstance(got, Material)],
        images=[got for got in taken if isinstance(got, Image)],
        unread=frozenset(unread),
        has_image=has_image,
    )
    return request, evidence


async def _file(file: Attachment, abilities: Abilities) -> Material | Image:
    if file.size > LARGEST_ATTACHMENT:
        raise UnreadableDocument(f"it is over {LARGEST_ATTACHMENT >> 20} MB")
    data = await file.read()
    if not is_image(file.name):
        return await _material(file.name, file.name.lower()[-5:], data)
    if abilities.sees_images:
        return await asyncio.to_thread(images.for_model, data)
    if not (text := await asyncio.to_thread(images.text_in, data)):
        raise UnreadableDocument("it holds no text")
    return Material(f"the text in the image {file.name}", without_secrets(text))


async def _material(name: str, ending: str, data: bytes) -> Material:
    if ending.endswith((".pdf", ".html", ".htm", ".docx")):
        sections = await read_apart(ending, data)
        text = "\n\n".join(f"{s.heading}\n{with_tabs_as_labels(s.text)}".strip() for s in sections)
    else:
        text = await asyncio.to_thread(read_text, data)
    if not 0 < len(text.strip()) <= LONGEST_TEXT:
        raise UnreadableDocument(f"it is empty, or over {LONGEST_TEXT:,} characters")
    return Material(name, await asyncio.to_thread(without_secrets, text))


async def _or_nothing(message: Message, job: Awaitable[_Result]) -> _Result | None:
    try:
        async with asyncio.timeout(_SECONDS):
            return await job
    except (PassingError, UnreadableDocument, UnreadablePage, TimeoutError) as error:
        cause = str(error) or f"it took over {_SECONDS} s"
        _log.info("Something in message %s was not read: %s", message.id, cause)
        return None
