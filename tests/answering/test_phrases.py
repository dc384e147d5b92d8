import re

import pytest

from core.text.phrases import Phrase, _texts

LANGUAGES = {"en", "de", "es", "fr", "it", "ja", "nl", "pt", "ru", "zh"}


@pytest.mark.parametrize("phrase", Phrase)
def test_each_phrase_has_every_language_with_the_same_blanks(phrase):
    texts = _texts()[phrase]
    assert set(texts) == LANGUAGES
    assert len({frozenset(re.findall(r"{\w+}", text)) for text in texts.values()}) == 1
