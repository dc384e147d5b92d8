"""Cutting an answer from a section without breaking a thought.

A list keeps all its steps, a table its header, and a command its warning. Of several tabs, the one
for the asker's platform is shown.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from textwrap import dedent

from markdown_it import MarkdownIt

from core.evidence import Document
from core.passages import END_OF_TABS, TAB, Passage, with_tabs_as_labels
from core.text.markup import without_markup
from core.text.sentences import sentences
from core.text.words import keywords, words

USUAL_SIZE, LARGEST_SIZE = 1300, 3400
"""In characters. The second is for a list or a block of code, which is of no use in part."""

_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table")
_NEAR, _WRAPPED_AT, _WIDEST_TABLE = 8000, 60, 72
_LABEL = re.compile(r"\*\*[^\n]{1,120}\*\*")
_WARNING = re.compile(r"\W{0,4}(?:warning|caution|danger|important|attention)\b", re.IGNORECASE)
_PLATFORMS = [
    set(words(names))
    for names in (
        "windows win10 win11 powershell cmd winget",
        "macos mac osx macbook darwin homebrew",
        "linux ubuntu debian fedora arch wsl",
    )
]
_ANY_UNIX = {"posix", "unix"}


@dataclass(frozen=True)
class _Block:
    kind: str
    text: str


def excerpt_of(passage: Passage, question: str, size: int = USUAL_SIZE) -> Passage:
    """All of the passage's section if it fits, and otherwise the thoughts around the passage."""
    section = passage.section or passage.text
    text = with_tabs_as_labels(_for_platform(_near(section, passage.text), question))
    is_document = isinstance(passage.origin, Document)
    thoughts = list(_thoughts(list(_blocks(text, is_document))))
    if not thoughts:
        return passage
    found, asked = set(keywords(passage.text)), set(keywords(question))
    texts = ["\n\n".join(block.text for block in thought) for thought in thoughts]
    first = last = _likeliest(texts, found, asked, passage.is_opening)
    shown = {first: _fitted(thoughts[first], asked, size)}
    has_more = len(shown[first]) < len(_joined(thoughts[first], None)) or len(section) > 2 * _NEAR
    room = size - len(shown[first])
    for step in (1, -1):
        while 0 <= (place := (last if step > 0 else first) + step) < len(thoughts):
            if len(whole := _joined(thoughts[place], None)) > room:
                break
            shown[place], room = whole, room - len(whole)
            first, last = min(first, place), max(last, place)
    text = "\n\n".join(shown[place] for place in sorted(shown))
    has_more |= len(shown) < len(thoughts)
    return replace(passage, text=text, section=section, has_more=has_more)


def as_one_line(passage: Passage, question: str) -> str:
    """Of a table, the rows that bear on the question, with each cell named."""
    parts = []
    for block in _blocks(passage.text, is_document=False):
        if block.kind == "table":
            header, _, *rows = block.text.split("\n")
            parts.append(_table(header, _bearing(rows, set(keywords(question))), widest=0))
        else:
            parts.append(block.text)
    return without_markup("\n".join(parts))


def platforms_in(text: str) -> set[int]:
    said = set(words(text))
    return {n for n, names in enumerate(_PLATFORMS) if said & names or (n and said & _ANY_UNIX)}


def _near(section: str, passage: str) -> str:
    """Of a very long section, whole paragraphs around the passage, and no half of a code block."""
    if len(section) <= 2 * _NEAR:
        return section
    middle = max(section.find(passage[:80]), 0)
    breaks = [0, *(m.end() for m in re.finditer(r"\n\n(?=\S)", section)), len(section)]
    fences, outside, place = 0, [], 0
    for each in breaks:
        fences, place = fences + section.count("```", place, each), each
        outside += [each] * (fences % 2 == 0)
    start = max((n for n in outside if n <= middle - _NEAR // 2), default=0)
    end = min((n for n in outside if n >= middle + _NEAR), default=len(section))
    return section[start:end] if end - start < 8 * _NEAR else passage


def _for_platform(text: str, question: str) -> str:
    """Each set of tabs keeps those that the question names, or all if it names none."""
    said, platforms, parts = set(keywords(question)), platforms_in(question), []
    for run in text.split(END_OF_TABS):
        before, *rest = TAB.split(run)
        tabs = list(zip(rest[::2], rest[1::2], strict=True))
        common = set.intersection(*(set(keywords(label)) for label, _ in tabs)) if tabs else set()
        wanted = [
            (label, body)
            for label, body in tabs
            if platforms & platforms_in(label) or (said - common) & set(keywords(label))
        ]
        parts += [before, *(f"**{label}**{_undented(body)}" for label, body in wanted or tabs)]
    return "\n".join(parts)


def _undented(body: str) -> str:
    return "\n\n" + dedent(body).strip("\n") + "\n"


def _blocks(text: str, is_document: bool) -> Iterator[_Block]:
    lines = text.split("\n")
    for token in _PARSER.parse(text):
        if token.level == 0 and token.map and token.type != "hr":
            kind, own = token.type.removesuffix("_open"), lines[slice(*token.map)]
            if kind == "code_block" and is_document:
                yield _Block("fence", f"```\n{token.content.rstrip()}\n```")
            elif kind == "fence":
                yield _Block(kind, f"```{token.info}\n{token.content.rstrip()}\n```")
            else:
                is_wrapped = is_document and kind != "table"
                yield _Block(kind, (_unwrapped(own) if is_wrapped else "\n".join(own)).strip("\n"))


def _unwrapped(lines: Sequence[str]) -> str:
    """A long line that an editor broke is made whole again."""
    found, in_code = [""], False
    for before, line in zip(["", *lines], lines, strict=False):
        starts_anew = re.match(r"\s*(?:$|[-*+>|] |\d+[.)] |```|~~~)", line)
        if len(before) > _WRAPPED_AT and not (in_code or starts_anew or before.endswith("  ")):
            found[-1] += f" {line.strip()}"
        else:
            found.append(line)
        in_code ^= line.lstrip().startswith(("```", "~~~"))
    return "\n".join(found)


def _thoughts(blocks: Sequence[_Block]) -> Iterator[list[_Block]]:
    """Blocks that make no sense apart."""
    thought: list[_Block] = []
    for block in blocks:
        before = thought[-1] if thought else None
        is_led_to = before and (before.text.endswith(":") or _LABEL.fullmatch(before.text))
        is_warned_of = before and _is_warning(thought[-2:]) and len(thought) <= 2
        follows = block.kind in ("fence", "table", "ordered_list") or _WARNING.match(block.text)
        if thought and not (is_led_to or follows or is_warned_of):
            yield thought
            thought = []
        thought.append(block)
    yield from filter(None, [thought])


def _is_warning(blocks: Sequence[_Block]) -> bool:
    return any(_WARNING.match(block.text) for block in blocks)


def _likeliest(texts: Sequence[str], found: set[str], asked: set[str], is_opening: bool) -> int:
    """Of the thoughts that the passage is made of, the one nearest to the question."""
    owns = [set(keywords(text)) for text in texts]
    shares = [len(own & found) / max(min(len(own), len(found)), 1) for own in owns]
    within = [n for n, share in enumerate(shares) if share >= min(max(shares), 0.9)]
    best = max(within, key=lambda n: (len(owns[n] & asked), -n))
    is_close = sum(map(len, texts[: best + 1])) <= USUAL_SIZE
    return 0 if is_opening and is_close else best


def _fitted(thought: Sequence[_Block], asked: set[str], size: int) -> str:
    if len(whole := _joined(thought, None)) <= size:
        return whole
    if len(narrowed := _joined(thought, asked)) <= LARGEST_SIZE:
        return narrowed
    kept: list[_Block] = []
    for block in thought:
        room = LARGEST_SIZE - len(_joined(kept, asked))
        if len(_joined([block], asked)) <= room:
            kept.append(block)
            continue
        if block.kind == "paragraph":  # Steps and code are left to the link, not given in part.
            pieces, spent = sentences(block.text), 0
            start = "".join(
                piece for piece in pieces if (spent := spent + len(piece)) <= min(size, room)
            )
            kept.append(_Block(block.kind, start or block.text[:size] + "…"))
        break
    return _joined(kept, asked)


def _joined(thought: Sequence[_Block], asked: set[str] | None) -> str:
    """With `asked`, a long table or a long list of bullets keeps only what bears on it."""
    parts = []
    for block in thought:
        if block.kind == "table":
            header, _, *rows = block.text.split("\n")
            parts.append(_table(header, _bearing(rows, asked)))
        elif block.kind == "bullet_list" and len(block.text) > USUAL_SIZE:
            parts.append("\n".join(_bearing(re.split(r"\n(?=[-*+] )", block.text), asked)))
        else:
            parts.append(block.text)
    return "\n\n".join(parts)


def _bearing(items: Sequence[str], asked: set[str] | None) -> list[str]:
    if asked is None:
        return list(items)
    owns = [set(keywords(item)) & asked for item in items]
    spread = {word: sum(word in own for own in owns) for word in asked}
    scores = [sum(1 / spread[word] for word in own) for own in owns]
    best = sorted(range(len(items)), key=lambda n: -scores[n])
    spent, least = 0, max(scores, default=0) / 2
    fitting = (
        n for n in best if scores[n] >= least and (spent := spent + len(items[n])) <= USUAL_SIZE
    )
    return [items[n] for n in sorted({*best[:1], *fitting})]


def _table(header: str, rows: Sequence[str], widest: int = _WIDEST_TABLE) -> str:
    """Chat has no tables. A narrow one is set as code, and a wide one as a list."""
    cells = [
        [
            cell.strip().replace("\\|", "|")
            for cell in re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", row.strip()))
        ]
        for row in (header, *rows)
    ]
    if not any(cells[0]) and len(cells) > 1:  # HTML without <th> has its header in the first row.
        del cells[0]
    plain = [[without_markup(cell) for cell in row] for row in cells]
    widths = [max(len("".join(row[n : n + 1])) for row in plain) for n in range(len(plain[0]))]
    if sum(widths) + 2 * len(widths) <= widest or len(cells) == 1:
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in plain)
        return "\n".join(("```", *lines, "```"))
    named = (zip(plain[0], row, strict=False) for row in cells[1:])
    return "\n".join(
        "- " + "; ".join(f"{name}: {cell}" if name else cell for name, cell in row if cell)
        for row in named
    )
