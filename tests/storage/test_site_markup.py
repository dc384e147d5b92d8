"""Documents as projects keep them, from the file to the quotation."""

from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.answering.source_quotes import THERE_IS_MORE, quotation
from core.evidence import Document
from core.passages import passages_of
from core.search.excerpts import excerpt_of
from storage.documents.reading import UnreadableDocument, read_document
from tests.support.documents import quoted, zipped

FILLER = "".join(
    f"Paragraph {n} is about something else entirely, at some length.\n\n" for n in range(60)
)


@pytest.mark.parametrize(
    "warning",
    [
        "!!! warning\n\n    It is *slow*.\n",
        ":::warning\n\nIt is *slow*.\n\n:::\n",
        '{% hint style="warning" %}\nIt is <em>slow</em>.\n{% endhint %}\n',
        "> [!WARNING]\n> It is *slow*.\n",
        "```{warning}\nIt is *slow*.\n```\n",
    ],
)
def test_a_warning_stays_with_its_command_and_loses_its_marks(warning):
    text = quoted(
        f"# Cache\n\n{FILLER}Run:\n\n```sh\nwipe\n```\n\n{warning}\n{FILLER}",
        "wipe",
        holding="wipe",
    )
    assert "> Run:\n```sh\nwipe\n```\n> **Warning:**\n> It is *slow*.\n" in text
    assert text.startswith("**Cache**\n") and text.endswith(THERE_IS_MORE)


@pytest.mark.parametrize(
    ("name", "tabs"),
    [
        (
            "a.md",
            '=== "macOS and Linux"\n\n    Use `curl`.\n\n=== "Windows"\n\n    Use `irm`.\n\nDone.',
        ),
        (
            "a.mdx",
            "import Tabs from '@theme/Tabs';\n\n<Tabs>\n"
            "<TabItem value='a' label='macOS and Linux'>\n"
            "Use `curl`.\n</TabItem>\n"
            "<TabItem value='Windows'>\nUse `irm`.\n</TabItem>\n</Tabs>\nDone.",
        ),
        (
            "a.md",
            '{% tabs %}\n{% tab title="macOS and Linux" %}\nUse `curl`.\n{% endtab %}\n'
            '{% tab title="Windows" %}\nUse `irm`.\n{% endtab %}\n{% endtabs %}\nDone.',
        ),
        (
            "a.html",
            '<div class="tabbed-set"><label>macOS and Linux</label><label>Windows</label>'
            '<div class="tabbed-block"><p>Use <code>curl</code>.</p></div>'
            '<div class="tabbed-block" hidden><p>Use <code>irm</code>.</p></div></div><p>Done.</p>',
        ),
    ],
)
def test_the_tab_for_the_askers_platform_is_shown(name, tabs):
    assert quoted(tabs, "install on win11", name) == "> **Windows**\n> Use `irm`.\n> Done."
    assert quoted(tabs, "I use ubuntu", name) == "> **macOS and Linux**\n> Use `curl`.\n> Done."
    assert "curl" in (both := quoted(tabs, "how", name)) and "irm" in both


def test_a_list_keeps_every_step_and_a_table_its_header():
    steps = "".join(
        f"{n}. Turn screw number {n} by a quarter, and check the gap again.\n" for n in range(1, 31)
    )
    assert quoted(f"Do this:\n\n{steps}\n{FILLER}", holding="number 20").count("Turn screw") == 30
    rows = "".join(f"| plan{n} | {n} GB |\n" for n in range(200))
    text = quoted(
        f"| Plan | Space |\n| --- | --- |\n{rows}", "what does plan150 get?", holding="plan150"
    )
    assert text == f"```\nPlan     Space\nplan150  150 GB\n```\n{THERE_IS_MORE}"


def test_links_work_or_go_and_code_is_left_alone():
    text = (
        "See [`a`](../a.md), [b][ref] and <mark>c</mark>{: .big }.\n\n"
        "[ref]: https://b.example\n\n```\n:::x [a](b) <mark>\n```"
    )
    assert quoted(text) == "> See `a`, [b](https://b.example) and c.\n```\n:::x [a](b) <mark>\n```"


def test_docx_and_the_exports_of_notion_and_confluence_are_read():
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    body = (
        '<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Leave</w:t></w:r></w:p>'
        "<w:p><w:r><w:t>Ask first.</w:t></w:r></w:p>"
    )
    page = (
        '<title>HR : Leave</title><div id="breadcrumb-section">HR</div>'
        '<div id="main-content"><p>Ask first.</p></div><div id="footer">Atlassian</div>'
    )
    (saved := EmailMessage()).add_related(page, subtype="html")
    files = {
        "a.docx": zipped(
            {"word/document.xml": f"<w:document {space}><w:body>{body}</w:body></w:document>"}
        ),
        "notion.zip": zipped(
            {"part-1.zip": zipped({f"Leave {'0' * 32}.md": "<aside>\nAsk first.\n</aside>"})}
        ),
        "confluence.zip": zipped({"HR/Leave_123456.html": page, "HR/styles/site.css": "p {}"}),
        "a.doc": saved.as_bytes(),
    }
    assert {quoted(data, name=name) for name, data in files.items()} == {"**Leave**\n> Ask first."}
    with pytest.raises(UnreadableDocument, match="save it as docx"):
        read_document("a.doc", b"\xd0\xcf\x11\xe0")


PIECES = [
    "!!! note",
    '=== "A"',
    ":::tip",
    ":::",
    "```",
    "    ",
    "\n",
    "\n\n",
    "| a | b |\n|-|-|\n",
    "1. x",
    "word",
    "<Tabs>",
    "<TabItem label='x'>",
    "</Tabs>",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_markup_gives_quotations_that_fit(text):
    for passage in passages_of(read_document("a.md", text.encode()), Document("a.md")):
        assert len(quotation(excerpt_of(passage, "word"))) < 4000
