"""A server's questions as one admin may see them, for `report`, `unanswered` and the console."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from bot.commands.call import Call
from bot.sources.gaps import Asked, Searched, by_subject
from core.conversation.events import Person, Space
from core.evidence import Post
from core.questions.tracking import Fate, Question, asked_at
from core.sources.verdicts import Verdict
from storage.given_answers import Mark

_MOST_LISTED_BY_THE_BOT, MOST_SEARCHED = 1000, 300
_WRONG = (Verdict.WRONG, Verdict.BARRED)


@dataclass(frozen=True)
class Survey:
    questions: Sequence[Question]
    """Latest first."""
    marks: Sequence[Mark]
    is_whole: bool
    """False while a long history is still being gone over."""

    @property
    def fates(self) -> Counter[Fate]:
        return Counter(question.fate for question in self.questions)

    @cached_property
    def open(self) -> list[Question]:
        return [q for q in self.questions if not (q.by_a_person or q.by_the_bot or q.is_dropped)]

    @property
    def helpful(self) -> list[Mark]:
        return [mark for mark in self.marks if mark.verdict is Verdict.HELPFUL]

    @property
    def wrong(self) -> list[Mark]:
        return [mark for mark in self.marks if mark.verdict in _WRONG]


@dataclass(frozen=True)
class Lacking:
    """The questions that no source answers, as `by_subject` groups them."""

    subjects: Sequence[Sequence[Searched]]
    covered: int
    """How many others a source does answer."""
    is_whole: bool


async def survey(call: Call, since: datetime, seconds: float) -> Survey:
    """What the messages show, set right by what the bot knows of its own answers."""
    store, server = call.store, call.server
    heard = await store.messages.channels(server)
    channels = [each for each in heard if await call.is_a_readable_channel(each.channel)]
    tracked, is_whole = await call.pipeline.history.questions(channels, since, seconds)
    listed = await store.open_questions.latest(server, _MOST_LISTED_BY_THE_BOT)
    left = {(m.space.channel, m.id): Post.of(m) for m in listed if m.time >= since}
    marks = await store.given_answers.since(server, since)
    readable = {each.channel for each in channels}
    marks = [mark for mark in marks if mark.channel in readable]
    given = {(mark.channel, mark.message_id): mark.given_at for mark in marks}
    dismissed = await store.reviews.dismissed(server)
    special = {key[1] for key in (*left, *given, *dismissed)}
    unmet = {*left, *given}

    def set_right(question: Question) -> Question:
        keys = {(question.post.space.channel, part) for part in question.parts}
        unmet.difference_update(keys)
        if keys & dismissed:
            return replace(question, by_the_bot=None, is_dropped=True)
        if keys & left.keys():
            return replace(question, by_the_bot=None, is_for_the_bot=False)
        answer = replace(question.post, time=min(given[key] for key in keys & given.keys()))
        return replace(question, by_the_bot=question.by_the_bot or answer)

    def is_special(question: Question) -> bool:
        keys = ((question.post.space.channel, part) for part in question.parts)
        return any(key in left or key in given or key in dismissed for key in keys)

    every = (
        q if special.isdisjoint(q.parts) or not is_special(q) else set_right(q) for q in tracked
    )
    # A request that got results, or a reminder, was no question left open.
    questions = [each for each in every if not each.is_for_the_bot or each.answer]
    for key in [key for key in unmet if key[0] in readable]:
        post = left.get(key) or Post(Space(*server, key[0]), key[1], Person("", ""), given[key])
        questions.append(set_right(Question(post, [key[1]], is_for_the_bot=True)))
    return Survey(sorted(questions, key=asked_at, reverse=True), marks, is_whole)


async def texts_of(call: Call, questions: Sequence[Question]) -> list[tuple[Question, Asked]]:
    """Those that are still stored."""
    stored = await call.stored((q.post.space, part) for q in questions for part in q.parts)
    found = []
    for question in questions:
        channel = question.post.space.channel
        parts = [stored[channel, part] for part in question.parts if (channel, part) in stored]
        if message := stored.get((channel, question.post.id)):
            found.append((question, Asked.of(message, parts)))
    return found


async def lacking(call: Call, questions: Sequence[Question], seconds: float) -> Lacking:
    """Of the latest so many."""
    asked = await texts_of(call, questions[:MOST_SEARCHED])
    looked, is_whole = await call.pipeline.gaps.looked_up(asked, seconds)
    found = [each for each in looked if not each.looked.is_covered]
    return Lacking(by_subject(found), len(looked) - len(found), is_whole)
