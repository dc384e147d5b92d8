"""Whether a model's wording keeps to its source."""

import re
from collections.abc import Sequence
from dataclasses import replace

from core.guard.links import links_in
from core.passages import Passage
from core.text.markup import CODE, outside_code, without_markup
from core.text.sentences import sentences
from core.text.words import keywords, words

_LEAST_FROM_SOURCE, _LEAST_FOR_A_LARGE_MODEL = 0.75, 0.5
_MARK = re.compile(r" ?(?<![\w\]])(?:\[\d(?:, ?\d){0,3}\]){1,4}(?!\()")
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


def without_marks(text: str) -> str:
    return outside_code(text, lambda prose: _MARK.sub("", prose)).strip()


def sources_used(text: str, sources: Sequence[Passage]) -> list[Passage]:
    """Those that a model's answer marks, or else the one that it shares most with."""
    marks = " ".join(_MARK.findall(CODE.sub("", text)))
    numbers = dict.fromkeys(int(number) for number in re.findall(r"\d", marks))
    marked = [sources[n - 1] for n in numbers if 0 < n <= len(sources)]
    said = set(keywords(text))
    return marked or [max(sources, key=lambda s: len(said.intersection(keywords(s.text))))]


def keeps_to_those_used(
    text: str, sources: Sequence[Passage], question: str, in_english: bool
) -> bool:
    """For a large model, which may join several, and put them in its own words or language."""
    used = sources_used(text, sources)
    joined = replace(used[0], text="\n\n".join(f"{each.title}\n\n{each.text}" for each in used))
    return keeps_to(without_marks(text), joined, question, _LEAST_FOR_A_LARGE_MODEL * in_english)


def keeps_to(text: str, passage: Passage, question: str, least: float = _LEAST_FROM_SOURCE) -> bool:
    """No command, number or link may be new. The asker's own do not count: they may be the trap.

    `least` is the share of its other words that must be the source's. With 0, none are compared.
    """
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
    if not least:
        return _numbers(text) <= _numbers(source)
    for claim in sentences(text):
        # Small models drop a "not", add one, and take a number from the next sentence.
        basis = _nearest(claim, passage)
        if bool(_NEGATION.search(claim)) != bool(_NEGATION.search(basis)):
            return False
        if not _numbers(claim) <= _numbers(f"{passage.heading} {basis}"):
            return False
    said, given = set(keywords(text)) - _GLUE, set(keywords(source))
    new = said - set(keywords(question))
    return bool(new & given) and len(new & given) >= least * len(new)


def _numbers(text: str) -> set[str]:
    return set(_NUMBER.findall(_LIST_NUMBER.sub("", text))) | _SPELT_NUMBERS.intersection(
        words(text)
    )


def _nearest(claim: str, passage: Passage) -> str:
    said = {word for word in keywords(claim) if not word.isdecimal()}
    return max(sentences(passage.text), key=lambda s: len(said.intersection(keywords(s))))
