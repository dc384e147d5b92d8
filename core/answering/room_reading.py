"""How a small but able model answers a question about the group.

It first picks the line that holds the answer, by likelihood. Only if it is sure does it write a
sentence, and then it sees just the lines that the member is shown. So nothing else can be mixed in.
"""

import re
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

from core.answering.grounding import Grounds, unsupported_in
from core.conversation.addressing import without_address
from core.conversation.events import Message, Person, Space
from core.conversation.spoilers import without_spoilers
from core.generators.base import Abilities, Consult
from core.guard.links import link_key, links_in
from core.listening.purposes import Purpose, PurposeReader
from core.prompts.escaping import escaped, plain_label, quoted
from core.prompts.instructions import reply_in
from core.prompts.steps import Step
from core.reminders.time_phrases import Wording
from core.search.message_records import StoredMessage
from core.search.revisions import asks
from core.text.excerpts import shortened
from core.text.words import subject_words, words

_PICKING = (
    "You read lines from a group chat, and answer a member's question about them. Use only what "
    "the lines say. A later line replaces an earlier plan."
)
_WORDING = (
    "You answer a member's question from some lines of their group chat. Write one short, plain "
    "sentence in the language of the question, with only what the lines say. Never open with yes "
    "or no: state the fact. Name people by their names. A later line replaces an earlier plan."
)
_WORDED = (
    (
        "Mon 2 Feb 18:02 ravi: dinner friday at the thai place, 7pm?\n"
        "Tue 3 Feb 09:15 ravi: thai is shut, so nandos, and 8\n"
        'Question from tess: "dinner is still thai right?"',
        "Dinner has moved to Nando's at 8, since the Thai place is shut.",
    ),
    (
        "Sat 9 May 10:40 ola: i can bring my tent, it sleeps 4\n"
        "Sat 9 May 10:42 ben: i have two stoves\n"
        'Question from ben: "wer bringt das Zelt mit?" Bitte antworte auf Deutsch.',
        "ola bringt ein Zelt für vier Personen mit.",
    ),
    (
        "Wed 4 Jun 12:05 kit: my laptop is an old thinkpad\n"
        "Wed 4 Jun 12:06 ana: mine is a macbook air\n"
        'Question from ana: "which laptop do i have"',
        "You have a MacBook Air.",
    ),
    (
        "Fri 6 Jun 16:20 lu: can somebody get ice\nFri 6 Jun 16:21 max: ugh\n"
        'Question from kit: "who has the ice"',
        "lu asked for somebody to get ice, and I see no offer.",
    ),
)
# In characters.
_LINE_TO_PICK, _LINE_TO_WORD, _LONGEST_QUESTION, _A_FULL_LINE = 180, 320, 300, 16
_CHARACTERS_A_TOKEN, _TOKENS_A_LABEL, _TOKENS_A_SENTENCE = 3.5, 14, 60
_SECONDS_FOR_FOUND, _SECONDS_FOR_RECENT = 5.0, 2.0
"""How long each part may take to read. The second has mostly been read ahead."""
_LEAST_FOUND, _MOST_FOUND, _LEAST_RECENT, _MOST_RECENT = 400, 2500, 200, 1200
_CLOCK_OF_A_LINE, _COMMAS_OF_A_LIST = re.compile(r"(?m)^(\S+ \S+ \S+) \S+"), 3
_SELF = frozenset(words("i my we our ich mein meine wir yo je nous io eu"))
_YOU = frozenset(words("you your du dein deine vous tú você"))
_STILL_RECENT, _ONE_START_IN = timedelta(hours=12), 4
# These were chosen on the scorecard's dev half.
_CHANCE_IF_ONLY_RECENT, _SEARCHS_SHARE = 0.01, 0.5
_CHANCE_IF_NAMED, _LINES_OF_THE_NAMED = 0.2, 3
_NONE_MAY_BE, _NONE_IS_LIKELY, STANDS_OUT = 0.2, 0.6, 0.25
_SURE = ((0.5, 0.6), (0.4, 0.8))
"""Of the best line: the least chance from the model alone, and from model and search together."""
_LINES_TO_WORD, _ITS_LANGUAGES = 2, ("en", "de", "es", "fr", "it", "pt")


@dataclass(frozen=True)
class RoomQuestion:
    text: str
    asker: Person
    language: str
    now: datetime
    """In the server's zone."""
    room: Space
    recent: Sequence[Message]
    found: Mapping[Message, float]
    """Best first, each with the chance that search gave it."""
    requests: Collection[Message] = ()
    """Those of `recent` that only ask the bot for something, and so answer nothing."""


@dataclass(frozen=True)
class Picked:
    lines: Mapping[Message, float]
    """Best first, each with its chance of being the answer."""
    is_sure: bool = False
    of_none: float = 1.0
    """The model's chance that no line holds the answer."""

    @property
    def may_answer(self) -> bool:
        """Whether the lines are worth more than an answer that ignores them."""
        return self.of_none < _NONE_IS_LIKELY / 2 and max(self.lines.values()) >= STANDS_OUT

    @property
    def is_hopeless(self) -> bool:
        return self.of_none >= _NONE_IS_LIKELY


def recent_lines(
    messages: Sequence[Message], me: Person, abilities: Abilities
) -> Sequence[Message]:
    """The latest that fit, by people. The first moves in jumps, so most prompts open alike."""
    said = [m for m in messages if not m.author.is_bot and m.content.full_text.strip()]
    said = [m for m in said if said[-1].time - m.time < _STILL_RECENT and not _asks(m, me)]
    tokens = _tokens_for(abilities, _SECONDS_FOR_RECENT, _LEAST_RECENT, _MOST_RECENT)
    kept = _first_within(said[::-1], tokens)[::-1]
    if len(kept) == len(said):
        return kept
    starts = (n for n, m in enumerate(kept[: len(kept) // 2]) if _is_a_start(m))
    return kept[next(starts, 0) :]


def found_lines(
    chances: Mapping[Message, float], recent: Sequence[Message], abilities: Abilities
) -> dict[Message, float]:
    """The best that fit. Those among the recent lines take no room."""
    tokens = _tokens_for(abilities, _SECONDS_FOR_FOUND, _LEAST_FOUND, _MOST_FOUND)
    kept = {*recent, *_first_within([line for line in chances if line not in recent], tokens)}
    return {line: chance for line, chance in chances.items() if line in kept}


def with_those_named(
    chances: Mapping[Message, float], asked: str, lines: Sequence[Message], me: Person
) -> dict[Message, float]:
    """Somebody's last word on a plan seldom repeats the question's, so their latest lines count."""
    found, lines = dict(chances), [line for line in lines if not _asks(line, me)]
    for name in names_in(asked, {line.author.name for line in lines if not line.author.is_bot}):
        for line in [line for line in lines if line.author.name == name][-_LINES_OF_THE_NAMED:]:
            found[line] = max(found.get(line, 0.0), _CHANCE_IF_NAMED)
    return dict(sorted(found.items(), key=lambda item: -item[1]))


def requests_among(lines: Sequence[Message], me: Person, purposes: PurposeReader) -> set[Message]:
    """What somebody told the bot may be an answer. What they asked of it is not."""
    read = ((m, purposes(without_address(m))) for m in lines if me in m.addressees)
    return {
        line
        for line, chances in read
        if chances.get(Purpose.WANTS_REPLY, 0.0) > chances.get(Purpose.INFORMS, 0.0)
    }


def later_word_on(line: Message, question: RoomQuestion) -> Message | None:
    """Its author's latest line that takes up one of its words, and may put it out of date."""
    subject = subject_words(line.text)
    later = [
        each
        for each in question.found
        if each.author == line.author
        and each.time > line.time
        and subject & subject_words(each.text)
    ]
    return max(later, key=lambda each: each.time, default=None)


def reading_ahead(room: Space, recent: Sequence[Message], zone: tzinfo | None) -> Step:
    return Step(instructions=_PICKING, room=room, recent=_numbered(recent, zone))


def wording_opening() -> Step:
    return Step(instructions=_WORDING, examples=_WORDED)


def seconds_to_pick(question: RoomQuestion, abilities: Abilities) -> float:
    return sum(map(_tokens_of, question.found)) / max(abilities.tokens_a_second, 1.0)


async def picked_for(question: RoomQuestion, consult: Consult) -> Picked:
    recent, zone = question.recent, question.now.tzinfo
    older = sorted((m for m in question.found if m not in recent), key=lambda m: m.time)
    if not (lines := [*recent, *older]):
        return Picked({})
    asked = quoted(shortened(question.text, _LONGEST_QUESTION))
    step = Step(
        instructions=_PICKING,
        room=question.room,
        recent=_numbered(recent, zone),
        text=f"{_numbered(older, zone, len(recent))}\nToday is {_day(question.now)}. "
        f"{plain_label(question.asker.name)} asks: {asked}\n"
        "Which line holds the answer? Give its number, or [0] if none does.",
        start="Line [",
        choices=[f"{number}]" for number in range(len(lines) + 1)],
    )
    of_none, *chances = (await consult(step)).chances
    own = dict(zip(lines, chances, strict=True))
    weights = {line: chance * _prior(line, question) for line, chance in own.items()}
    total, order = sum(weights.values()) or 1.0, sorted(lines, key=lambda line: -weights[line])

    best = order[0]
    is_sure = of_none < _NONE_MAY_BE and any(
        own[best] >= by_model and weights[best] >= by_both * total for by_model, by_both in _SURE
    )
    return Picked({line: weights[line] / total for line in order}, is_sure, of_none)


def _prior(line: Message, question: RoomQuestion) -> float:
    """The model leans to the last lines, even to an "ok"."""
    substance = min(len(line.content.full_text.encode(errors="replace")) / _A_FULL_LINE, 1.0)
    chance = max(question.found.get(line, 0.0), _CHANCE_IF_ONLY_RECENT)
    return 0.0 if line in question.requests else float(substance * chance**_SEARCHS_SHARE)


def may_word(question: RoomQuestion, lines: Sequence[StoredMessage]) -> bool:
    """Given what several people said, the model runs their facts together."""
    tellers = {line.message.author for line in lines if not asks(line)}
    is_simple = len(lines) <= _LINES_TO_WORD and len(tellers) <= 1
    return is_simple and question.language in _ITS_LANGUAGES


async def sentence_for(
    question: RoomQuestion,
    shown: Sequence[Message],
    consult: Consult,
    may_post: Callable[[str], bool] = lambda text: True,
) -> str:
    """Nothing, if it holds a name, a number, a command or a link that the lines do not.

    Nor is a list worded, since the model drops items from one, nor a member's "I" as its own.
    """
    zone, asked = question.now.tzinfo, quoted(shortened(question.text, _LONGEST_QUESTION))
    lines = "\n".join(_line(m, zone, _LINE_TO_WORD) for m in sorted(shown, key=lambda m: m.time))
    language = "" if question.language == "en" else f" {reply_in(question.language)}"
    text = f"{lines}\nQuestion from {plain_label(question.asker.name)}: {asked}{language}"
    step = Step(instructions=_WORDING, examples=_WORDED, text=text, most_tokens=_TOKENS_A_SENTENCE)
    written = await consult(step)
    sentence = " ".join(written.text.split())
    # The clock in front of a line would vouch for almost any small number.
    facts = _CLOCK_OF_A_LINE.sub(r"\1", lines)
    grounds = Grounds(facts, facts, [*map(link_key, links_in(lines))], question.text)
    everybody = {line.author.name for line in (*question.recent, *question.found)}
    strangers = names_in(sentence, everybody) - names_in(f"{lines} {question.text}", everybody)
    new = set(words(sentence)) - set(words(f"{lines} {question.text}"))
    is_misspelt = any(m.author.name.casefold()[:-1] in new for m in shown if m.author.name[3:])
    is_old = any(m.time.astimezone(zone).date() != question.now.date() for m in shown)
    is_faulty = (
        strangers
        or not _SELF.isdisjoint(words(sentence))
        or (_YOU & set(words(sentence)) and not any(_is_theirs(m, question.asker) for m in shown))
        or is_misspelt
        or unsupported_in(sentence, grounds)
        or (is_old and _counts_from_today(sentence))
        or len(re.findall("[,，、] ?\\D", sentence)) >= _COMMAS_OF_A_LIST
    )
    return sentence if written.finished and not is_faulty and may_post(sentence) else ""


def _is_theirs(message: Message, member: Person) -> bool:
    return member in (message.author, *message.addressees)


def _counts_from_today(sentence: str) -> bool:
    """A "tomorrow" that is copied from an old line has become false."""
    times = (piece.said for chain in Wording(sentence).chains for piece in chain)
    return any(said.day is not None or said.week for said in times)


def names_in(text: str, names: set[str]) -> set[str]:
    said = f" {' '.join(words(text))} "
    return {name for name in names if words(name) and f" {' '.join(words(name))} " in said}


def _asks(message: Message, me: Person) -> bool:
    return me in message.addressees and bool(re.search("[?？]", message.text))


def _is_a_start(message: Message) -> bool:
    return zlib.crc32(message.id.encode()) % _ONE_START_IN == 0


def _tokens_for(abilities: Abilities, seconds: float, least: int, most: int) -> int:
    return min(max(int(seconds * abilities.tokens_a_second), least), most)


def _first_within(messages: Sequence[Message], tokens: int) -> list[Message]:
    kept = []
    for message in messages:
        if (tokens := tokens - _tokens_of(message)) < 0:
            break
        kept.append(message)
    return kept


def _tokens_of(message: Message) -> int:
    size = len(message.content.full_text[:_LINE_TO_PICK].encode(errors="replace"))
    return _TOKENS_A_LABEL + int(size / _CHARACTERS_A_TOKEN)


def _numbered(messages: Sequence[Message], zone: tzinfo | None, after: int = 0) -> str:
    lines = (_line(message, zone, _LINE_TO_PICK) for message in messages)
    return "".join(f"[{number}] {line}\n" for number, line in enumerate(lines, after + 1))


def _line(message: Message, zone: tzinfo | None, longest: int) -> str:
    """On one line, and with no bracket that could pass for a line's number."""
    text = escaped(shortened(without_spoilers(message), longest)).replace("[", "(")
    name = plain_label(message.author.name)
    time = message.time.astimezone(zone)
    return f"{_day(time)} {time:%H:%M} {name}: {text.replace(']', ')')}"


def _day(time: datetime) -> str:
    return f"{time:%a} {time.day} {time:%b}"
