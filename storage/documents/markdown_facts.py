"""The parts of Markdown whose source says something other than what a reader sees."""

import re
from collections.abc import Sequence

from markdown_it.token import Token

from core.text.markup import CODE, blank_out, outside_code
from storage.documents.icons import sign_for, words_for
from storage.documents.superscripts import lowered, raised

_SMALL = re.compile(r"<(su[pb])\b[^<>]{0,200}>(.{0,200}?)</\1>")
_TAG_OR_TARGET = re.compile(r"<[^<>]*>|(?<=\])\([^()]*\)")
_FOOTNOTE = re.compile(r"\[\^([\w-]{1,40})\](:?)")
_NOTE = re.compile(r"^\[\^([\w-]{1,40})\]:.*(?:\n+(?: {2,}|\t)\S.*)*", re.MULTILINE)
_END_OF_BLOCK = re.compile(r"\n[ \t]*\n(?=[^\s\0])|\n(?=#)|\Z")
_STRUCK = re.compile(r"</?(?:del|s|strike)>")
_ROW = re.compile(r"^[ \t>]*\|.*|^[^|\n]* \| .*", re.MULTILINE)
_IMAGE = re.compile(r"!\[([^\[\]\n]{0,200})\]\(([^)\s]{0,500})[^)\n]{0,200}\)")
_IMAGE_TAG = re.compile(r"<img\b[^<>]{0,600}>")
_NAMED_ICON = re.compile(
    r":[a-z][\w-]{0,60}:|<[A-Z]\w*[^<>]{0,200}/>|<(?:i|span) [^<>]{0,200}></\w+>"
)
_TABLE_EDGE = re.compile(r"^[ \t]{0,3}(<table\b)|</table>", re.MULTILINE)
_NUMBER = re.compile(r"(?<!\d)\d+(?=[.)](?:\s|$))")


def with_facts_as_shown(text: str) -> str:
    notes: dict[str, int] = {}

    def footnote(mark: re.Match[str]) -> str:
        return raised(str(notes.setdefault(mark[1], len(notes) + 1)))

    def small(tag: re.Match[str]) -> str:
        return (raised if tag[1] == "sup" else lowered)(_TAG_OR_TARGET.sub("", tag[2]))

    def prose(part: str) -> str:
        return _FOOTNOTE.sub(footnote, _SMALL.sub(small, _STRUCK.sub("~~", part)))

    text = _with_notes_in_place(_with_html_tables_read(text))
    rows = [row.span() for row in _ROW.finditer(blank_out(text, CODE))]
    parts, start = [], 0
    for first, end in rows:
        parts += [text[start:first], outside_code(text[first:end], _with_icons_in_words)]
        start = end
    return outside_code("".join([*parts, text[start:]]), prose)


def with_steps_counted(lines: list[str], tokens: Sequence[Token]) -> list[str]:
    """A reader sees 1, 2, 3 where the source says 1, 1, 1."""
    counts: list[int | None] = []
    done: set[int] = set()
    for token in tokens:
        if token.type.endswith("_list_open"):
            counts.append(int(token.attrs.get("start", 1)) if token.tag == "ol" else None)
        elif token.type.endswith("_list_close"):
            counts.pop()
        elif token.type == "list_item_open" and token.map and (count := counts[-1]) is not None:
            if (place := token.map[0]) not in done:
                lines[place] = _NUMBER.sub(str(count), lines[place], count=1)
            done.add(place)
            counts[-1] = count + 1
    return lines


def _with_notes_in_place(text: str) -> str:
    """Each footnote is moved under the block that cites it, and so into that block's section."""
    if "]:" not in text:
        return text
    prose, ends, end = blank_out(text, CODE), dict[str, int](), -1
    for mark in _FOOTNOTE.finditer(prose):
        if not mark[2] and mark[1] not in ends:
            if mark.end() > end and (found := _END_OF_BLOCK.search(prose, mark.end())):
                end = found.start()
            ends[mark[1]] = end
    edits = []
    for note in _NOTE.finditer(prose):
        if (place := ends.get(note[1])) is not None and place < note.start():
            words = " ".join(text[slice(*note.span())].split())
            edits += [(place, place, f"\n\n{words}"), (*note.span(), "")]
    parts, start = [], 0
    for first, last, added in sorted(edits, key=lambda edit: edit[:2]):
        parts += [text[start:first], added]
        start = max(start, last)
    return "".join([*parts, text[start:]])


def _with_icons_in_words(cells: str) -> str:
    def attribute(name: str, tag: str) -> str:
        return next(iter(re.findall(rf"""\b{name}=["']([^"']*)""", tag)), "")

    cells = _IMAGE.sub(lambda image: words_for(image[1], image[2]), cells)
    cells = _IMAGE_TAG.sub(
        lambda t: words_for(attribute("alt", t[0]), attribute("src", t[0])), cells
    )
    return _NAMED_ICON.sub(lambda icon: sign_for(icon[0]) or icon[0], cells)


def _with_html_tables_read(text: str) -> str:
    if "<table" not in text:
        return text
    from storage.documents.html import as_markdown

    parts, start, opening = [], 0, None
    for edge in _TABLE_EDGE.finditer(blank_out(text, CODE)):
        if edge[1]:
            opening = edge.start() if opening is None else opening
        elif opening is not None:
            parts += [text[start:opening], f"\n{as_markdown(text[opening : edge.end()])}\n"]
            start, opening = edge.end(), None
    return "".join([*parts, text[start:]])
