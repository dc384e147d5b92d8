from hypothesis import given
from hypothesis import strategies as st

from core.conversation.events import Person
from core.formats.discord_markup import Directory, readable, tagged

ANN = Person("1", "ann")
DIRECTORY = Directory({"1": ANN}, {"2": "mods"}, {"3": "help"})
PIECES = ["<@1>", "<@!1>", "<@&2>", "<#3>", "<t:9999999999:R>", "<:x:4>", "<@", ">", " ", "a", "\\"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@given(TEXTS)
def test_whoever_is_tagged_is_named_in_the_text(text):
    assert all(f"@{p.name}" in readable(text, DIRECTORY) for p in tagged(text, DIRECTORY))


@given(TEXTS)
def test_code_is_left_as_it_is_and_tags_nobody(text):
    code = f"```\n{text}\n```"
    assert readable(code, DIRECTORY) == code and not tagged(code, DIRECTORY)
