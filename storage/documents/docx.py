"""Word's docx, by way of HTML."""

import io

import mammoth

from core.passages import Section
from storage.documents import html
from storage.documents.archive import opened

_STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name='Source Code'] => pre:separator('\\n')
p[style-name='Code'] => pre:separator('\\n')
"""


def sections(data: bytes) -> list[Section]:
    opened(data).close()
    no_image = mammoth.images.img_element(lambda image: {})
    page = mammoth.convert_to_html(io.BytesIO(data), style_map=_STYLES, convert_image=no_image)
    return html.sections(page.value)
