"""The terms that documents and messages are indexed by, in any script."""

import re
import unicodedata

from core.text.words import keywords

VERSION = 2
"""Raise it when the terms of a text change, so that stored messages are indexed again."""

_RAISED = re.compile("[²³¹⁰-₟]+")
_ACCENTS = re.compile("(?<=[^\u0438])[\u0300-\u036f]+")
"""The Russian й is a letter of its own."""
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
"""Korean has spaces, but joins its particles to the word before."""
_LANGUAGE = re.compile(r"(?<![a-z0-9])[a-z]{1,3}(?:\+\+|#(?![a-z0-9]))")
_VERSION = re.compile(r"(?<![a-z0-9.])v?(\d{1,4}(?:\.\d{1,4}){1,3})(?![a-z0-9]|\.\d)")
_AS_TYPED = re.compile(
    r"(?<![a-z0-9_#.-])(?:(?:--?|[#.])[a-z][a-z0-9_-]{0,40}|[a-z][a-z0-9]{0,40}(?:[._][a-z0-9]{1,40}){1,6})"
)


def terms_in(text: str) -> list[str]:
    """Stems, pairs of characters where words run together, and things such as `--frozen`."""
    text = folded(text)
    versions = _VERSION.findall(text)
    series = [version.rpartition(".")[0] for version in versions if version.count(".") > 1]
    whole = [*_LANGUAGE.findall(text), *versions, *series, *_AS_TYPED.findall(text)]
    runs = _UNSPACED.findall(text)
    pairs = [run[n : n + 2] for run in runs for n in range(max(len(run) - 1, 1))]
    return [*whole, *pairs, *keywords(_UNSPACED.sub(" ", without_symbols(text)))]


def symbols_in(text: str) -> list[str]:
    """What taking it apart into words would lose."""
    text = folded(text)
    return [*_LANGUAGE.findall(text), *_VERSION.findall(text), *_AS_TYPED.findall(text)]


def without_symbols(text: str) -> str:
    """The C of C++ and the 4 of 2.1.4 mean nothing alone."""
    return _VERSION.sub(" ", _LANGUAGE.sub(" ", text))


def folded(text: str) -> str:
    """In lower case, and without accents."""
    if text.isascii():
        return text.lower()
    apart = unicodedata.normalize("NFKD", _RAISED.sub(" ", text).casefold())
    return unicodedata.normalize("NFC", _ACCENTS.sub("", apart))
