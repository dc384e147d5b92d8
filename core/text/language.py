"""Telling which language a chat line is in."""

import re
import threading
from collections.abc import Collection
from functools import cache

import py3langid

_MARGIN = 8.0
"""In log likelihood. Short lines full of jargon lean a little towards every language."""
_WORD = re.compile(r"(?<![\w/.=-])[^\W\d_]+(?![\w/=-]|\.\w)")
_DENSE_SCRIPT = re.compile("[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]")
_FEWEST_LETTERS = 12
_LOADING = threading.Lock()

NAMES = {
    "ar": "Arabic", "cs": "Czech", "da": "Danish", "de": "German", "el": "Greek", "en": "English",
    "es": "Spanish", "fa": "Persian", "fi": "Finnish", "fr": "French", "he": "Hebrew",
    "hi": "Hindi", "hu": "Hungarian", "id": "Indonesian", "it": "Italian", "ja": "Japanese",
    "ko": "Korean", "nl": "Dutch", "no": "Norwegian", "pl": "Polish", "pt": "Portuguese",
    "ro": "Romanian", "ru": "Russian", "sv": "Swedish", "th": "Thai", "tr": "Turkish",
    "uk": "Ukrainian", "vi": "Vietnamese", "zh": "Chinese",
}  # fmt: skip


@cache
def load_language_model() -> None:
    """It takes half a second, which would otherwise hold up the first reply and all beside it."""
    with _LOADING:  # Two threads would otherwise each unpack it.
        py3langid.classify("")


def letters_in(text: str) -> int:
    """How much there is to judge by. A Chinese, Japanese or Korean character counts for three."""
    prose = _prose(text)
    return len(prose) + 2 * len(_DENSE_SCRIPT.findall(prose))


def language_of(text: str) -> str | None:
    """An ISO 639 code, or None for too little text. It is English unless plainly something else."""
    if letters_in(text) < _FEWEST_LETTERS:
        return None
    load_language_model()
    prose = _prose(text)
    language, score = py3langid.classify(prose)
    if language == "en":
        return "en"
    scores = dict(py3langid.rank(prose))
    if score - scores["en"] <= _MARGIN:
        return "en"
    # On one line, a small language often edges out its large neighbour.
    large = max((code for code in NAMES if code in scores), key=scores.__getitem__)
    return str(large if large != "en" and score - scores[large] <= _MARGIN else language)


def likeliest_language(text: str) -> str:
    """A guess among NAMES, however little there is to go by."""
    return likeliest_among(text, NAMES)[0]


def likeliest_among(text: str, codes: Collection[str]) -> list[str]:
    """All of them, the likeliest first."""
    load_language_model()
    return [str(code) for code, _ in py3langid.rank(text[:200]) if code in codes]


def _prose(text: str) -> str:
    return " ".join(_WORD.findall(text[:200]))
