"""The numbers that Word shows before paragraphs. The file holds only the rules for them."""

import re
from collections import defaultdict
from typing import Any

from storage.documents.step_labels import label_of

NAMES = {"w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main"}
W = f"{{{NAMES['w']}}}"

_KINDS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_DEEPEST_STYLE = 10

Element = Any


class Numbering:
    """Give it the paragraphs in order."""

    def __init__(self, lists: Element, styles: Element) -> None:
        self._styles = _by_id(styles, "style", "styleId")
        self._lists = _by_id(lists, "num", "numId")
        self._rules = _by_id(lists, "abstractNum", "abstractNumId")
        self._counts: defaultdict[str, dict[int, int]] = defaultdict(dict)
        """Lists with the same rules count on from one another, unless one overrides its start."""
        self._begun: set[tuple[str, int]] = set()

    def style_name(self, paragraph: Element) -> str:
        key = _value(paragraph, "w:pPr/w:pStyle")
        return _value(self._styles.get(key), "w:name") or key

    def next_label(self, paragraph: Element) -> str:
        """Nothing for a bullet, or for a paragraph that is in no list."""
        key = self._inherited(paragraph, "w:pPr/w:numPr/w:numId")
        depth = int(self._inherited(paragraph, "w:pPr/w:numPr/w:ilvl") or 0)
        if (level := self._level(key, depth)) is None:
            return ""
        counts = self._counts[_value(self._lists[key], "w:abstractNumId")]
        anew = _value(self._lists[key], f"w:lvlOverride[@w:ilvl='{depth}']/w:startOverride")
        if anew and (key, depth) not in self._begun:
            counts[depth] = int(anew)
        else:
            counts[depth] = counts[depth] + 1 if depth in counts else _start(level)
        self._begun.add((key, depth))
        for deeper in [each for each in counts if each > depth]:
            del counts[deeper]

        def part(place: re.Match[str]) -> str:
            own = self._level(key, above := int(place[1]) - 1)
            kind = _KINDS.get(_value(own, "w:numFmt"), "1")
            is_in_digits = level.find("w:isLgl", NAMES) is not None
            return label_of(counts.get(above, _start(own)), "1" if is_in_digits else kind)

        if _value(level, "w:numFmt") in ("bullet", "none"):
            return ""
        return re.sub(r"%(\d)", part, _value(level, "w:lvlText") or f"%{depth + 1}.")

    def _level(self, key: str, depth: int) -> Element:
        if (own := self._lists.get(key)) is None:
            return None
        rules, path = self._rules.get(_value(own, "w:abstractNumId")), f"w:lvl[@w:ilvl='{depth}']"
        if style := _value(rules, "w:numStyleLink"):
            linked = (r for r in self._rules.values() if _value(r, "w:styleLink") == style)
            rules = next(linked, rules)
        changed = own.find(f"w:lvlOverride/{path}", NAMES)
        return changed if changed is not None or rules is None else rules.find(path, NAMES)

    def _inherited(self, paragraph: Element, path: str) -> str:
        holder, style = paragraph, _value(paragraph, "w:pPr/w:pStyle")
        for _ in range(_DEEPEST_STYLE):
            if holder is None or (value := _value(holder, path)):
                return "" if holder is None else value
            holder = self._styles.get(style)
            style = _value(holder, "w:basedOn")
        return ""


def _by_id(root: Element, tag: str, key: str) -> dict[str, Element]:
    return {each.get(W + key): each for each in root.iter(W + tag)}


def _value(element: Element, path: str) -> str:
    found = None if element is None else element.find(path, NAMES)
    return "" if found is None else str(found.get(f"{W}val", ""))


def _start(level: Element) -> int:
    return int(_value(level, "w:start") or 1)
