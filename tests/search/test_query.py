from dataclasses import replace

import pytest

from core.search.query import query_for, query_in
from tests.support.listening import shipped_listener
from tests.support.requests import request

FIRST = ("ann>chime: On Debian, how do I install Java?", "chime>ann: With apt.")


def heard(*lines):
    return replace(request(*lines), purposes=shipped_listener().purposes)


def test_a_follow_up_is_joined_to_the_question_before_it():
    joined = query_in(heard(*FIRST, "ann: and on Windows?"))
    assert "Java" in joined.text and joined.added == {"window"}


@pytest.mark.parametrize("asked", ["In Go, how do I sort a list?", "How do I clear the cache?"])
def test_a_new_question_is_searched_alone(asked):
    assert query_in(heard(*FIRST, f"ann: {asked}")).text == asked


def test_the_sentences_that_ask_are_searched_beside_the_whole():
    query = query_for(
        "Long weekend, my laptop was stolen. How do I reset my key? See https://x.example"
    )
    assert query.parts == ("How do I reset my key?",) and "example" not in query.text
