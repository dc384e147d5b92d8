"""A page saved as MIME HTML, which is what Confluence's "Export to Word" gives."""

import email
import email.policy

from core.passages import Section
from storage.documents import html
from storage.documents.reading import UnreadableDocument


def sections(data: bytes) -> list[Section]:
    if not (
        page := email.message_from_bytes(data, policy=email.policy.default).get_body(("html",))
    ):
        raise UnreadableDocument("it is in Word's old format; save it as docx")
    return html.sections(page.get_content())
