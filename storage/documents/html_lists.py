"""Giving each step of an HTML list the label that a reader sees."""

import re

from bs4 import Tag

from storage.documents.step_labels import label_of

OWN_LABEL = "data-step"
"""An item's label in full, where a reader of another format has worked it out."""
_KINDS = {"loweralpha": "a", "upperalpha": "A", "lowerroman": "i", "upperroman": "I"}


def label_steps(content: Tag) -> None:
    """Markdown can only count up in digits. Any other list becomes bullets that hold the labels."""
    for steps in content.find_all("ol"):
        items = steps.find_all("li", recursive=False)
        labels = _labels(steps, items)
        first = _number(labels[0].rstrip(".)")) if labels else None
        counted = [str((first or 0) + n) for n in range(len(labels))]
        if [label.rstrip(".)") for label in labels] == counted:
            steps["start"] = str(first or 0)
            continue
        steps.name = "ul"
        for item, label in zip(items, labels, strict=True):
            if words := item.find(string=re.compile(r"\S")):
                words.insert_before(f"{label} ")


def _labels(steps: Tag, items: list[Tag]) -> list[str]:
    look = re.sub(r"\W", "", f"{steps.get('class')}{steps.get('style')}").replace("latin", "alpha")
    kind = next((_KINDS[name] for name in _KINDS if name in look), str(steps.get("type", "1")))
    step, labels = -1 if steps.has_attr("reversed") else 1, []
    number = _number(steps.get("start"))
    number = number if number is not None else len(items) if step < 0 else 1
    for item in items:
        number = own if (own := _number(item.get("value"))) is not None else number
        labels.append(str(item.get(OWN_LABEL) or f"{label_of(number, kind)}."))
        number += step
    return labels


def _number(value: object) -> int | None:
    return int(value) if isinstance(value, str) and re.fullmatch(r"\s*\d{1,9}\s*", value) else None
