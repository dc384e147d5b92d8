"""Whether the commands, numbers and links that a model credits to its sources are in them.

It compares syntax only. What the words mean is for the model to judge.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass

from text_to_num import alpha2digit

from core.guard.links import link_key, links_in
from core.text.language import language_of
from core.text.markup import CODE, LINK, without_markup
from core.text.words import words

_FLAG = re.compile(r"(?<![\w/.-])--?[A-Za-z][A-Za-z0-9-]*")
_PLAIN_WORD = re.compile(r"[a-z][A-Za-z]*")
_FENCE_OF_A_PROGRAM = re.compile(r"```(?!(?:ba|z)?sh\b|shell|console|pwsh|powershell|cmd|text)\w")
_LIST_NUMBER = re.compile(r"^[ \t>*]*\d+[.)] ", re.MULTILINE)
_NUMBER = re.compile(r"(?<![A-Za-z_\d])v?(\d+(?:[.,:]\d+)*)")
_THOUSANDS = re.compile(r"\d{1,3}(?:[.,]\d{3})+")
_TIME_OR_PRICE = re.compile(r"[$€£¥] ?(\d+)|(\d+) ?(?:[ap]m\b|[€£%])", re.IGNORECASE)
_LEAST_SPELT_NUMBER, _LONGEST_MONTH, _WORDS_OF_A_COMMAND = 10, 31, 3


@dataclass(frozen=True)
class Grounds:
    """What a claim may rest on."""

    text: str
    commands: str
    """The part of it that commands may be taken from."""
    links: Collection[str]
    """Each as `link_key` gives it."""
    question: str
    has_messages: bool = False
    """A day or a count may then be worked out from them, and need not be written there."""


def unsupported_in(claim: str, grounds: Grounds) -> str | None:
    """The first command, number or link of the claim that its grounds lack."""
    links = (link for link in links_in(claim) if link_key(link) not in grounds.links)
    claim = LINK.sub(" ", claim)
    return next(iter([*links, *_new_commands(claim, grounds), *_new_numbers(claim, grounds)]), None)


def _new_commands(claim: str, grounds: Grounds) -> Iterator[str]:
    """An option is never taken from the asker, who may have made it up. An argument may be."""
    flags = set(_FLAG.findall(grounds.commands))
    yield from (flag for flag in _FLAG.findall(claim) if flag not in flags)
    in_order, asked = f" {' '.join(words(grounds.commands))} ", set(words(grounds.question))
    given = set(in_order.split())
    for span in CODE.findall(claim):
        for line in () if _FENCE_OF_A_PROGRAM.match(span) else span.splitlines():
            command = _leading_words(without_markup(line).removeprefix("$ "))
            is_known = all(word in given or word in asked for word in command)
            # `uv` and `dev` may both be there, and `uv dev` still be no command.
            is_made_up = (
                given.issuperset(command[:2]) and f" {' '.join(command[:2])} " not in in_order
            )
            if command and (not is_known or is_made_up):
                yield " ".join(command)


def _leading_words(line: str) -> list[str]:
    """A program and its subcommands."""
    found = []
    for word in line.split()[:_WORDS_OF_A_COMMAND]:
        if not _PLAIN_WORD.fullmatch(word):
            break
        found.append(word.casefold())
    return found


def _new_numbers(claim: str, grounds: Grounds) -> Iterator[str]:
    """The asker's own number passes as an argument, or beside one of the source's."""
    given = _numbers(grounds.text, least_spelt=0)
    given |= {form for number in given for form in _forms_of(number)}
    said = _numbers(_LIST_NUMBER.sub("", CODE.sub(" ", claim)), _LEAST_SPELT_NUMBER)
    if said & given or CODE.search(claim):
        given |= _numbers(grounds.question, least_spelt=0)
    exact = {number for pair in _TIME_OR_PRICE.findall(claim) for number in pair}
    for number in sorted(said - given):
        is_small = number.isdecimal() and int(number[:9]) <= _LONGEST_MONTH
        if not (grounds.has_messages and is_small and number not in exact):
            yield number


def _numbers(text: str, least_spelt: int) -> set[str]:
    for language in dict.fromkeys(("en", language_of(text) or "en")):
        with suppress(ValueError):  # It reads the numbers of seven languages.
            text = alpha2digit(text, language, least_spelt)
    found = (re.sub("[.,]", "", n) if _THOUSANDS.fullmatch(n) else n for n in _NUMBER.findall(text))
    return {re.sub(r"^0(?=\d)|[:.]00$", "", number.replace(",", ".")) for number in found}


def _forms_of(number: str) -> Iterator[str]:
    """Its parts, and if it may be a time of day, the same on the other clock."""
    parts = re.split("[.:]", number)
    yield from (part.lstrip("0") or "0" for part in parts)
    yield ".".join(parts[:2])
    if len(parts[0]) <= 2 and (hour := int(parts[0])) < 24:
        for each in (hour, (hour + 12) % 24):
            yield from (str(each), ":".join([str(each), *parts[1:2]]))
