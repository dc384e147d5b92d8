"""Whether a model's wording keeps to its source."""

import re

from core.guard.links import links_in
from core.passages import Passage
from core.text.markup import CODE, without_markup
from core.text.sentences import sentences
from core.text.words import keywords, words

_LEAST_FROM_SOURCE = 0.75
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_LIST_NUMBER = re.compile(r"^[ \t]*\d+[.)] ", re.MULTILINE)
_TECHNICAL = re.compile(
    r"(?<!\S)(?:--?[a-z][\w-]*|[~.]?/[\w./-]+|\w+[_/=.][\w./=-]*\w|sudo\b)", re.IGNORECASE
)
_SPELT_NUMBERS = frozenset(
    words("two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty")
    + words("fifty sixty ninety hundred thousand million")
)
_NEGATION = re.compile(r"\b(?:not?|never|cannot|without|none)\b|n['’]t\b", re.IGNORECASE)
_GLUE = frozenset(keywords("use using run following command simply first make sure must go"))


def keeps_to(text: str, passage: Passage, question: str) -> bool:
    """No command, number or link may be new. The asker's own do not count: they may be the trap."""
    source = f"{passage.heading}\n{passage.text}"
    flat = without_markup(source)
    code = (line for span in CODE.findall(text) for line in map(without_markup, span.splitlines()))
    exact = (*filter(None, code), *_TECHNICAL.findall(without_markup(text)))
    if not all(
        re.search(rf"(?<![\w-]){re.escape(part.rstrip('.'))}(?![\w/-])", flat) for part in exact
    ):
        return False
    if not set(links_in(text)) <= set(links_in(source)):
        return False
    for claim in sentences(text):
        # Small models drop a "not", add one, and take a number from the next sentence.
        basis = _nearest(claim, passage)
        if bool(_NEGATION.search(claim)) != bool(_NEGATION.search(basis)):
            return False
        if not _numbers(claim) <= _numbers(f"{passage.heading} {basis}"):
            return False
    said, given = set(keywords(text)) - _GLUE, set(keywords(source))
    new = said - set(keywords(question))
    return bool(new & given) and len(new & given) >= _LEAST_FROM_SOURCE * len(new)


def _numbers(text: str) -> set[str]:
    return set(_NUMBER.findall(_LIST_NUMBER.sub("", text))) | _SPELT_NUMBERS.intersection(
        words(text)
    )


def _nearest(claim: str, passage: Passage) -> str:
    said = {word for word in keywords(claim) if not word.isdecimal()}
    return max(sentences(passage.text), key=lambda s: len(said.intersection(keywords(s))))
