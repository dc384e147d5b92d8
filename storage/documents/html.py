"""HTML, less its navigation and whatever a reader would not see."""

import re

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from core.passages import END_OF_TABS, Section, tab_mark
from storage.documents.headings import Heading, nested
from storage.documents.html_lists import label_steps
from storage.documents.html_tables import put_icons_into_words, square_off
from storage.documents.superscripts import lowered, raised

_NOT_CONTENT = (
    "head, script, style, noscript, template, svg, img, nav, footer, "
    "[hidden], [role=navigation], [aria-hidden=true], .toc, .navheader, .navfooter, .headerlink, "
    ".sphinxsidebar, .toctree-wrapper, .system-message, .hash-link, .linenos, input, "
    ".theme-doc-toc-mobile, .md-source-file, .docnav, #banner, p#title, "
    # Confluence's, and Notion's.
    "#breadcrumb-section, #footer, .page-metadata, .pageSection, .toc-macro, .page-header-icon"
)
_NOTE_TITLES = ".admonition-title, [class*=admonitionHeading], .admonition > .topic-title"
_PANELS = "[role=tabpanel], .tabbed-block, .sd-tab-content"
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
_HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6", "summary"]
_MARK = "\ue000"
_CONVERTER = MarkdownConverter(
    bullets="-", escape_asterisks=False, escape_underscores=False, wrap=True, wrap_width=None
)


def sections(text: str) -> list[Section]:
    return sections_of(parsed(text))


def parsed(text: str) -> BeautifulSoup:
    return BeautifulSoup(re.sub(rf"\A\s*<\?xml[^>]*>|{_MARK}", "", text), "lxml")


def as_markdown(text: str) -> str:
    """For a piece of HTML with no headings, such as a table within Markdown."""
    _tidy(page := parsed(text))
    return str(_CONVERTER.convert_soup(page))


def sections_of(page: BeautifulSoup) -> list[Section]:
    headings: list[Heading] = [(1, _words(page.title) if page.title else "", "")]
    content = page.select_one("#main-content, main, [role=main]") or page
    if content.get("id") == "main-content":  # Confluence titles a page "Space : Page".
        headings[0] = (1, headings[0][1].rpartition(" : ")[2], "")
    _tidy(content)
    for tag in content.find_all(_HEADINGS):
        level = int(tag.name[1]) if tag.name != "summary" else 7
        headings.append((level, _words(tag), _anchor(tag)))
        tag.name = "p"
        tag.clear()
        tag.append(f"{_MARK}{len(headings) - 1}{_MARK}")
    first, *rest = _CONVERTER.convert_soup(content).split(_MARK)
    parts = zip((headings[int(number)] for number in rest[::2]), rest[1::2], strict=False)
    return list(nested([(headings[0], first), *parts]))


def _tidy(content: Tag) -> None:
    _mark_tabs(content)
    for fold in content.select("button[aria-controls]"):  # A closed fold is there to be opened.
        for panel in content.find_all(id=fold["aria-controls"]):
            panel.attrs.clear()
    for small in content.find_all(["sup", "sub"]):
        small.replace_with((raised if small.name == "sup" else lowered)(small.get_text()))
    put_icons_into_words(content)
    for unwanted in (*content.select(_NOT_CONTENT), *content.find_all(style=_HIDDEN)):
        if unwanted.name in ("td", "th"):  # Without it, the rest of its row would move up.
            unwanted.clear()
        else:
            unwanted.extract()
    for title in content.select(_NOTE_TITLES):
        title.name, title.string = "p", f"**{_words(title).rstrip(':').capitalize()}:**"
    for literal in content.select("span.literal"):  # How docutils marks code.
        literal.name = "code"
    for link in content.find_all("a"):
        if str(link.get("href", "")).startswith(("http://", "https://")):
            link.attrs.pop("title", None)
        elif not link.find_parent(_HEADINGS):  # There it may hold the anchor.
            link.unwrap()
    square_off(content)
    label_steps(content)


def _mark_tabs(content: Tag) -> None:
    """A closed tab is hidden, and its label stands apart from it."""
    for tabs in content.select(".tabbed-set, .sd-tab-set, .tabs-container, .sphinx-tabs"):
        labels, panels = tabs.select("label, [role=tab]"), tabs.select(_PANELS)
        for label, panel in zip(labels, panels, strict=False):
            panel.attrs.clear()
            label.name, label.attrs, label.string = "p", {}, tab_mark(_words(label))
            panel.insert(0, label.extract())
        if panels:
            panels[-1].append(BeautifulSoup(f"<p>{END_OF_TABS}</p>", "lxml").find_all("p")[0])


def _words(tag: Tag) -> str:
    return " ".join(tag.get_text().split())


def _anchor(heading: Tag) -> str:
    """On the heading, on a mark within it, or on the section that it opens."""
    opens = heading.parent if not heading.find_previous_sibling(_HEADINGS) else None
    holders = (heading, heading.select_one("a[id]:empty, a[name]"), opens)
    names = (tag.get("id") or tag.get("name") for tag in holders if tag is not None)
    return str(next(filter(None, names), ""))
