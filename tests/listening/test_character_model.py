import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from core.listening.character_model import BUCKETS, runs_in
from core.listening.listener import Listener
from core.listening.names import MaskedText, plain_words
from core.listening.purposes import Purpose
from core.research.corpus.labelled import LabelledLine
from core.research.training.character_model import character_model

THINGS = ["tea", "the oven", "rent", "my keys", "the bins", "lunch", "the vet", "a call"] * 8


@given(st.text(max_size=500))
def test_any_text_gets_a_chance_for_each_purpose(text):
    runs = runs_in(plain_words(text))
    assert len(runs) and 0 <= runs.min() <= runs.max() < BUCKETS
    chances = Listener.load().encoder.read(MaskedText(plain_words(text))).chances
    assert len(chances) == len(Purpose) and ((chances >= 0) & (chances <= 1)).all()


def test_it_learns_a_spelling_that_the_encoder_cannot_know():
    lines = [
        LabelledLine(f"{word} {thing}", frozenset(purposes), "en", False)
        for thing in THINGS
        for word, purposes in (("zorbulate", [Purpose.ASKS_FOR_REMINDER]), ("quaxify", []))
    ]
    encoder = Listener.load().encoder
    model, column = character_model(lines, lines, encoder), list(Purpose).index("asks_for_reminder")

    def chance(text):
        traits = encoder.read(MaskedText(text)).traits
        return model.chances([text], np.asarray([traits[-len(Purpose) :]]))[0, column]

    assert chance("zorbulated the car") > 0.5 > chance("quaxified the car")
