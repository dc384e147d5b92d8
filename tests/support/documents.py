"""Documents in each format, written from their parts."""

import io
import zipfile

from core.answering.source_quotes import quotation
from core.evidence import Document
from core.passages import passages_of
from core.search.excerpts import excerpt_of
from storage.documents.reading import read_document

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def quoted(text, question="", name="a.md", holding=""):
    data = text if isinstance(text, bytes) else text.encode()
    passages = passages_of(read_document(name, data), Document(name))
    return quotation(excerpt_of(next(p for p in passages if holding in p.text), question))


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def docx(body, numbering="", styles=""):
    return zipped(
        {
            "word/document.xml": f"<w:document {W}><w:body>{body}</w:body></w:document>",
            "word/numbering.xml": f"<w:numbering {W}>{numbering}</w:numbering>",
            "word/styles.xml": f"<w:styles {W}>{styles}</w:styles>",
        }
    )


def paragraph(text, properties="", more=""):
    run = f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'
    return f"<w:p><w:pPr>{properties}</w:pPr>{run}{more}</w:p>"


def pdf_of(pages):
    """Each page is its drawing commands. PDFium makes up for the missing table of offsets."""
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for n, page in enumerate(pages):
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {4 + 2 * n} 0 R"
            f"/Resources{font}>>",
            f"<</Length {len(page)}>>stream\n{page}\nendstream",
        ]
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode("latin-1")


def drawn(lines, top=680):
    return f"BT /F 12 Tf 14 TL 50 {top} Td {' '.join(f'({line}) Tj T*' for line in lines)} ET "
