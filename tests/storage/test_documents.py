import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.evidence import Document
from core.passages import Section, passages_of
from storage.documents.folder import DocumentFolder
from storage.documents.reading import read_document

MARKDOWN = """\
---
title: Café
---
- [Opening](#opening)

# Opening hours
We open at nine. <!-- unseen -->

## How do I pay?
Run `pay --now`:

```sh
# not a heading
pay --now
```
"""
HTML = """\
<title>Café</title><nav>Home</nav><script>unseen()</script>
<h1 id="opening-hours">Opening hours<a class="headerlink" href="#x">¶</a></h1>
<p>We open
at nine.<span style="display: none">unseen</span></p>
<section id="how-do-i-pay"><h2>How do I pay?</h2>
<p>Run <code>pay --now</code>:</p><pre># not a heading
pay --now</pre></section>
"""
RST = """\
Opening hours
=============

.. index:: unseen
.. include:: /etc/hostname

We open at :term:`nine <time>`.

How do I pay?
-------------

Run :command:`pay --now`:

.. code-block:: sh
   :linenos:

   # not a heading
   pay --now
"""
TEXT = "Opening hours\n\nWe open at nine.\n\nQ: How do I pay?\nA: Run `pay --now`.\n"


def pdf(lines, bookmarks=()):
    """A page of Helvetica. PDFium makes up for the missing table of offsets."""
    shown = " ".join(f"({line}) Tj T*" for line in lines)
    stream = zlib.compress(f"BT /F 12 Tf 14 TL 50 700 Td {shown} ET".encode()).decode("latin-1")
    onward = [f"/Next {7 + n} 0 R" for n in range(len(bookmarks) - 1)]
    marks = [
        f"<</Title({title})/Parent 5 0 R/Dest[3 0 R/Fit]{link}>>"
        for title, link in zip(bookmarks, [*onward, ""], strict=False)
    ]
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R/Outlines 5 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources{font}>>",
        f"<</Length {len(stream)}/Filter/FlateDecode>>stream\n{stream}\nendstream",
        f"<<{'/First 6 0 R' * bool(marks)}>>",
        *marks,
    ]
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode("latin-1")


@pytest.mark.parametrize(
    ("name", "text"), [("a.md", MARKDOWN), ("a.HTML", HTML), ("a.rst.txt", RST)]
)
def test_marked_up_documents_are_split_by_heading(name, text):
    hours, pay = read_document(name, text.encode())
    assert (hours.heading, hours.text.strip(), hours.anchor) == (
        "Opening hours",
        "We open at nine.",
        "opening-hours",
    )
    assert (pay.heading, pay.parent, pay.anchor) == (
        "How do I pay?",
        "Opening hours",
        "how-do-i-pay",
    )
    assert (
        pay.text.replace("```sh", "```")
        == "Run `pay --now`:\n\n```\n# not a heading\npay --now\n```"
    )


@pytest.mark.parametrize("bookmarks", [(), ("Opening hours", "How do I pay?")])
def test_text_and_pdf_are_split_by_heading(bookmarks):
    lines = [
        "Opening hours",
        "We open at nine on every day of the week.",
        "How do I pay?",
        "In cash.",
    ]
    for name, data in (("a.txt", TEXT.encode()), ("a.pdf", pdf(lines, bookmarks))):
        hours, pay = read_document(name, data)
        assert (hours.heading, pay.heading) == ("Opening hours", "How do I pay?")
        assert hours.text.startswith("We open at nine") and pay.text.startswith(("Run", "In cash"))
    assert pay.anchor == "page=1"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"), [("a.md", MARKDOWN), ("a.html", HTML), ("a.rst", RST), ("a.txt", TEXT)]
)
def test_files_saved_on_windows_read_the_same(name, text, encoding):
    text = text.replace("nine", "nine, olé")
    saved = text.replace("\n", "\r\n").encode(encoding)
    assert read_document(name, saved) == read_document(name, text.encode())


def test_a_no_break_space_counts_as_a_space():
    assert read_document("a.md", "#\xa0Hours\nNine.".encode())[0].heading == "Hours"


def test_questions_in_bold_or_in_folds_count_as_headings():
    text = "**Can I park?**\nYes.\n\n<details>\n<summary>Dogs?</summary>\n\nNo.\n</details>"
    found = read_document("a.md", text.encode())
    assert [(s.heading, s.text.strip()) for s in found] == [
        ("Can I park?", "Yes."),
        ("Dogs?", "No."),
    ]


def test_plain_text_keeps_its_rules_and_the_shape_of_its_commands():
    text = (
        "Rules\n\n1.1 No spam.\n\nQ: Node.js?\nA: Run this:\n\n    # first\n    nvm use\n      "
        "--lts"
    )
    rules, node = read_document("a.txt", text.encode())
    assert rules.text == "1.1 No spam."
    assert node.text == "Run this:\n\n```\n# first\nnvm use\n  --lts\n```"


def test_markdown_leaves_code_alone_and_drops_every_comment():
    text = "<!--\n`old` draft\n-->\n**Is `f` safe?**\n\n~~~\nfns[0](x) <div>\n~~~"
    (section,) = read_document("a.md", text.encode())
    assert (section.heading, section.text) == ("Is f safe?", "~~~\nfns[0](x) <div>\n~~~")


def test_unreadable_files_are_skipped_by_name(tmp_path, caplog):
    (folder := tmp_path / "docs").mkdir()
    files = {
        "good.md": b"Fine.",
        "torn.pdf": b"%PDF",
        "scan.pdf": pdf([]),
        "x.txt": b"ELF\0\0\1",
        "w.docx": b"",
    }
    for name, data in (files | {".hidden.md": b"No.", "logo.png": b""}).items():
        (folder / name).write_bytes(data)
    (tmp_path / "secret.txt").write_text("No.")
    (folder / "out.txt").symlink_to(tmp_path / "secret.txt")
    documents = DocumentFolder(folder)
    assert documents.refresh() and not documents.refresh()
    assert [passage.text for passage in documents.passages] == ["Fine."]
    assert documents.skipped.keys() == {*files, "out.txt"} - {"good.md"}
    assert all(caplog.text.count(name) == 1 for name in documents.skipped)


@pytest.mark.parametrize(
    ("ending", "urls"),
    [
        (None, ["a%20b.md", "x/index.md"]),
        (".html", ["a%20b.html", "x/index.html"]),
        ("/", ["a%20b/", "x/"]),
    ],
)
def test_a_folder_maps_to_its_site(tmp_path, ending, urls):
    (tmp_path / "x").mkdir()
    for name in ("a b.md", "x/index.md"):
        (tmp_path / name).write_text("Text.")
    (folder := DocumentFolder(tmp_path, "https://d.example/", ending)).refresh()
    assert [p.origin.url.removeprefix("https://d.example/") for p in folder.passages] == urls


PIECES = [
    "# ",
    "\n",
    "\n\n",
    "```",
    "word " * 60,
    "One. ",
    "===\n",
    "<h2>",
    "</p>",
    ".. x::",
    "Q: ",
    "?",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text("ab <>*`-", max_size=6), max_size=25).map(
    "".join
)


@given(TEXTS, st.sampled_from(["a.md", "a.txt", "a.html"]))
def test_any_text_can_be_read(text, name):
    assert all(section.text.strip() for section in read_document(name, text.encode()))


@given(TEXTS)
def test_passages_are_short_and_lose_no_word(text):
    passages = passages_of([Section("", text)], Document("a"))
    assert all(len(passage.text) < 3100 for passage in passages)
    assert sum(passage.text.count("word") for passage in passages) >= text.count("word") - 1
