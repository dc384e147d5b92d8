"""The words of a text, for telling whether two texts share a subject or a wording."""

import re
import threading

from Stemmer import Stemmer

_WORD = re.compile(r"[^\W_]+")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+")
_FUNCTION_WORDS = frozenset(
    """a about after again all also am an and any anybody anyone are as at be because been before
    being but by can could d did didn do does doesn doing don for from get got had has have having
    he hello her here hey hi him his how i if im in into is isn it its just know ll m me mine more
    most much my need no not now of off oh ok okay on one only or other our out over please pls re s
    said say she should so some somebody someone t tell than thanks that the their them then there
    these they this those to too u up us ve very want was way we were what whats when where which
    while who why will with would yeah yes you your""".split()  # noqa: SIM905
)


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def keywords(text: str) -> list[str]:
    """The words that carry the subject, each cut to its English stem."""
    stems: list[str] = _PER_THREAD.stemmer.stemWords(
        [word for word in words(text) if word not in _FUNCTION_WORDS]
    )
    return stems


def subject_words(text: str) -> set[str]:
    """The keywords, and in scripts that have no spaces, each pair of characters."""
    pairs = (run[n : n + 2] for run in _UNSPACED.findall(text) for n in range(len(run) - 1))
    return {*keywords(_UNSPACED.sub(" ", text)), *pairs}


def shares_run(text: str, other: str, length: int) -> bool:
    """Whether the two hold the same `length` words in a row."""
    return not _runs(text, length).isdisjoint(_runs(other, length))


def _runs(text: str, length: int) -> set[tuple[str, ...]]:
    found = words(text)
    return {tuple(found[start : start + length]) for start in range(len(found) - length + 1)}


class _PerThread(threading.local):
    """A stemmer may not be shared between threads."""

    def __init__(self) -> None:
        self.stemmer = Stemmer("english")


_PER_THREAD = _PerThread()
