"""A member's document is read in a process with caps on time and memory."""

import pytest

from storage.documents import apart
from storage.documents.reading import UnreadableDocument, read_document
from tests.support.documents import docx, paragraph


async def test_it_reads_the_same_as_in_this_process():
    data = docx(paragraph("Grüße, 世界"))
    assert await apart.read_apart("a.docx", data) == read_document("a.docx", data)
    with pytest.raises(UnreadableDocument, match="damaged"):
        await apart.read_apart("a.docx", data[:40])


async def test_a_small_file_that_unpacks_to_a_great_deal_is_stopped(monkeypatch):
    monkeypatch.setattr(apart, "SECONDS", 2)
    with pytest.raises(UnreadableDocument, match="split it"):
        await apart.read_apart("a.docx", docx(paragraph("a") * 400_000))
