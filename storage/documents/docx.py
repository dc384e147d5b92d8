"""Word's docx, by way of HTML."""

import io
import re
from zipfile import ZipFile

import lxml.etree
import mammoth

from core.passages import Section
from storage.documents import html
from storage.documents.archive import opened
from storage.documents.docx_numbering import NAMES, Numbering, W
from storage.documents.html_lists import OWN_LABEL

_STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name='Source Code'] => pre:separator('\\n')
p[style-name='Code'] => pre:separator('\\n')
"""
_TEXT = "word/document.xml"
_MARK = "\ue001"
_LABEL = re.compile(f"{_MARK}(.*?){_MARK}")
_OF_CONTENTS = re.compile(r"toc ?(?:\d|heading)|table ?of ?figures|contents ?\d", re.IGNORECASE)
_CONTENTS = (
    "//w:sdt[w:sdtPr//w:docPartGallery/@w:val='Table of Contents']"
    " | //w:p[w:hyperlink[starts-with(@w:anchor, '_Toc')] and .//w:r/w:tab]"
)


def sections(data: bytes) -> list[Section]:
    no_image = mammoth.images.img_element(lambda image: {})
    written = mammoth.convert_to_html(_as_shown(data), style_map=_STYLES, convert_image=no_image)
    page = html.parsed(written.value)
    for words in page.find_all(string=_LABEL):
        item, label = words.find_parent("li"), _LABEL.findall(words)[0]
        is_a_step = item is not None and item.parent is not None and item.parent.name == "ol"
        if item and is_a_step:
            item[OWN_LABEL] = label
        words.replace_with(_LABEL.sub("" if is_a_step else r"\1 ", words))
    return html.sections_of(page)


def _as_shown(data: bytes) -> io.BytesIO:
    """With the numbers that Word works out, and without the table of contents."""
    parser = lxml.etree.XMLParser(resolve_entities=False)
    with opened(data) as given, ZipFile(changed := io.BytesIO(), "w") as copy:
        if _TEXT not in (names := given.namelist()):
            return io.BytesIO(data)
        text, styles, lists = (
            lxml.etree.fromstring(given.read(name) if name in names else b"<none/>", parser)
            for name in (_TEXT, "word/styles.xml", "word/numbering.xml")
        )
        numbering = Numbering(lists, styles)
        for contents in text.xpath(_CONTENTS, namespaces=NAMES):
            contents.clear()
        for paragraph in list(text.iter(f"{W}p")):
            if _OF_CONTENTS.match(numbering.style_name(paragraph)):
                paragraph.clear()
            elif label := numbering.next_label(paragraph):
                run = lxml.etree.Element(f"{W}r")
                lxml.etree.SubElement(run, f"{W}t").text = f"{_MARK}{label}{_MARK}"
                paragraph.insert(1, run)
        for name in set(names) - {_TEXT}:
            copy.writestr(name, b"" if "/media/" in name else given.read(name))
        copy.writestr(_TEXT, lxml.etree.tostring(text))
    return changed
