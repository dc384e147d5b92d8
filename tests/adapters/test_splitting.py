from hypothesis import given
from hypothesis import strategies as st

from core.text.splitting import split_message


def test_a_short_message_is_left_whole_and_an_empty_one_is_dropped():
    assert split_message("hello", 100) == ["hello"]
    assert split_message(" \n", 100) == []


def test_a_paragraph_break_is_preferred():
    first, second = "word " * 14 + "end.", "more words here. " * 3 + "Done."
    assert split_message(f"{first}\n\n{second}", 100) == [first, second]


def test_indentation_survives_a_cut_in_code():
    parts = split_message("```py\n" + "    x = 1\n" * 20 + "```", 100)
    assert all(part.startswith("```py\n    x = 1\n") for part in parts)


PROSE = st.text("ab .\n", max_size=300)
CODE = st.text("ab \n", max_size=300).map(lambda body: f"\n```py\n{body}\n```\n")


@given(st.lists(PROSE | CODE, max_size=6).map("".join), st.integers(64, 200))
def test_parts_fit_keep_every_word_and_close_their_fences(text, limit):
    parts = split_message(text, limit)
    assert all(0 < len(part) <= limit and part.count("```") % 2 == 0 for part in parts)
    assert [c for c in "".join(parts) if c in "ab."] == [c for c in text if c in "ab."]


@given(st.text("`a\n ", max_size=400))
def test_stray_backticks_cannot_break_the_limit(text):
    assert all(len(part) <= 64 for part in split_message(text, 64))
