import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.conversation.addressing import address, without_address
from core.conversation.events import Person
from core.conversation.roster import Roster
from tests.support.messages import ANN, BO, BOT, CY, message

ANN_LEE, IRC, WANG = Person("lee", "Ann Lee"), Person("irc", "[dee]|away"), Person("w", "小王")
ROSTERS = [Roster([ANN, BO, BOT, ANN_LEE, IRC, WANG, Person("sly", "everyone")])]


def addressees(text, **fields):
    return list(address(message(CY, text, **fields), ROSTERS).addressees)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@ann hello", [ANN]),
        ("what do you think, @BO?", [BO]),
        ("(@bo)", [BO]),
        ("@Ann Lee hello", [ANN_LEE]),
        ("@bo/@chime hi", [BO, BOT]),
        ("_@chime_ hi", [BOT]),
        ("thanks @newcomer!", [Person("newcomer", "newcomer")]),
        ("@ann leeks are in season", [ANN]),
        ("@bo @ann @bo", [BO, ANN]),
        ("ann: hello", [ANN]),
        ("ann:hello", [ANN]),
        ("  bo, hello", [BO]),
        ("Ann Lee: hello", [ANN_LEE]),
        ("[dee]|away: hello", [IRC]),
        ("ann, bo: hello", [ANN, BO]),
        ("ann and bo, hello", [ANN, BO]),
        ("ann/bo: hello", [ANN, BO]),
        ("ann: bo, of all people", [ANN]),
        ("ann, bo says no", [ANN]),
        ("ann: ask @bo", [ANN, BO]),
        ("@小王 你好", [WANG]),
        ("你好@chime你在吗", [BOT]),
        ('my 24" screen, @bo, is not 27" wide', [BO]),
        (">.< @bo help", [BO]),
        ("> old\n@bo new", [BO]),
        ("@newcomer hello", [Person("newcomer", "newcomer")]),
        ("@bo-peep hello", [Person("bo-peep", "bo-peep")]),
    ],
)
def test_named_people_are_addressees(text, expected):
    assert addressees(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "chime told me the same yesterday",
        "ann and bo went home",
        "note: nobody has this name",
        "write to help@ann or first.last@chime.org",
        "@everyone @here @channel",
        "`@ann` and ``a ` @bo``",
        "```\n@ann\nbo: x\n```",
        "> @ann said this\nreally?",
        ">>> a long quote\n@ann",
        'I typed "@chime help" and “@bo hi”',
        "https://social.example/@ann",
        "ann::new() fails",
        "npm i @types/node",
        "why does @property fail here",
        "@chime's answer was wrong",
        "@&Chime Testers meet at five",
        "@cy talks to herself",
    ],
)
def test_these_address_nobody(text):
    assert address(message(CY, text), [*ROSTERS, Roster([CY])]).addressees == ()


def test_a_native_reply_addresses_its_target_after_anyone_named():
    assert addressees("@bo look", reply_to="1", reply_to_author=ANN) == [BO, ANN]


def test_a_platform_tag_wins_over_a_namesake():
    namesake = Person("other", "chime")
    assert addressees("@chime hello", tagged=[namesake]) == [namesake]


def test_a_person_is_the_same_under_a_new_name_until_the_old_one_is_taken():
    roster = Roster([ANN, Person(ANN.id, "annie")])
    assert roster.find("annie") == roster.find("ann") == ANN
    roster.add(Person("new", "Ann"))
    assert roster.find("ann") == Person("new", "Ann")


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("ann, bo: try again", "try again"),
        ("try again @Ann Lee @bo", "try again"),
        ("@ann who is @bo", "who is @bo"),
        ("@ann :smile: hi", ":smile: hi"),
        ("ask @bo about it", "ask @bo about it"),
        ("@ann", ""),
    ],
)
def test_opening_and_closing_names_are_cut(text, left):
    assert without_address(address(message(CY, text), ROSTERS)) == left


PIECES = st.lists(st.sampled_from([*'@`>"\n :,/.x', "ann", "bo", " Lee", "```"])).map("".join)


@given(PIECES | st.text())
def test_any_text_is_parsed_and_only_ever_shortened(text):
    parsed = address(message(CY, text), ROSTERS)
    assert len(set(parsed.addressees)) == len(parsed.addressees)
    assert without_address(parsed) in text


@given(PIECES.filter(lambda text: "`" not in text))
def test_nothing_in_a_code_block_is_an_addressee(text):
    assert addressees(f"```{text}```") == []
