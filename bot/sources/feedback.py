"""Marking the bot's answers helpful or wrong: by a reaction, the message menu or the next line."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bot.outlet import Outlet
from bot.rules import ChannelRules
from bot.sources.open_questions import OpenQuestions
from core.clock import Clock
from core.conversation.events import Message, Person, Reaction, Space
from core.listening.reading import Reading
from core.passages import Passage
from core.sources.answers import trusted_as
from core.sources.learning import approves, verdict_in
from core.sources.verdicts import (
    Given,
    Verdict,
    disapproves,
    is_same_question,
    terms_in,
)
from storage.store import Store

_LOOKED_BACK = 10


@dataclass(frozen=True, kw_only=True)
class Feedback:
    outlet: Outlet
    clock: Clock
    store: Store
    rules: ChannelRules
    open_questions: OpenQuestions
    staff: Collection[str]
    """The ids of members and of roles, beside the platform's own admins."""

    async def note(self, question: Message, text: str, cited: Sequence[Passage | Message]) -> None:
        given = Given.of(cited, text, question.author.id)
        await self.store.given_answers.add(question, given, self.clock.now())

    async def barred_for(self, space: Space, question: str) -> set[str]:
        """The digests of the sections that staff have marked wrong for such a question."""
        terms, barred = terms_in(question), await self.store.given_answers.barred(space.home)
        return {
            key for each in barred if is_same_question(each.terms, terms) for key in each.sections
        }

    def answer_meant_by(self, message: Message, earlier: Sequence[Message]) -> str | None:
        """The id of the bot's answer that the message follows, if there is one."""
        mine = [m for m in earlier if m.author == self.outlet.me and m.time <= message.time]
        if message.reply_to and message.reply_to != message.space.thread:
            return next((m.id for m in mine if m.id == message.reply_to), None)
        recent = earlier[-_LOOKED_BACK:]
        return next(
            (m.id for m in mine[::-1] if m in recent and message.author in m.addressees), None
        )

    async def given_in(self, space: Space, post_id: str) -> Given | None:
        return found[1] if (found := await self._given(space, post_id)) else None

    async def on_message(
        self, message: Message, earlier: Sequence[Message], reading: Reading | None
    ) -> None:
        """Under the channel's lock. It takes in thanks; a dispute gets a reply, which marks it."""
        if not (reading and reading.addressee == self.outlet.me and verdict_in(reading.purposes)):
            return
        if post_id := self.answer_meant_by(message, earlier):
            await self._record(message.space, post_id, message.author, Verdict.HELPFUL, False)

    async def on_reaction(self, reaction: Reaction) -> None:
        is_helpful = approves(reaction.emoji)
        if not reaction.person.is_bot and (is_helpful or disapproves(reaction.emoji)):
            await self.mark(reaction.space, reaction.id, reaction.person, is_helpful)

    async def mark(
        self, space: Space, post_id: str, by: Person, is_helpful: bool, is_admin: bool = False
    ) -> Verdict | None:
        """What it now counts as. None if it is no answer of the bot's."""
        if not (found := await self._given(space, post_id)):
            return None
        question, before = found
        if (
            status := await self.store.members.status(space.home, by.id)
        ).ignored or status.opted_out:
            return before.verdict
        is_staff = (
            is_admin or bool(trusted_as(by, self.staff)) or await self.outlet.is_admin(space, by)
        )
        wrong = Verdict.BARRED if is_staff else Verdict.WRONG
        now = await self._record(
            space, post_id, by, Verdict.HELPFUL if is_helpful else wrong, is_staff
        )
        is_news = now is not before.verdict and now is not Verdict.HELPFUL
        if is_news:
            rules = await self.rules.at(question.space, question.visibility)
            await self.open_questions.reopen(question, rules)
        return now

    async def _record(
        self, space: Space, post_id: str, by: Person, verdict: Verdict, is_staff: bool
    ) -> Verdict | None:
        """Staff overrule the asker, and the asker any other member."""
        if not (found := await self._given(space, post_id)):
            return None
        question, given = found
        is_asker = by.id == given.asker_id and given.verdict is not Verdict.BARRED
        if not (is_staff or is_asker or given.verdict is Verdict.NONE):
            return given.verdict
        if verdict is not Verdict.HELPFUL:  # Thanks for a joke is not an answered question.
            await self.store.given_answers.add(question, given, self.clock.now())
        await self.store.given_answers.judge(space, question.id, verdict)
        return verdict

    async def _given(self, space: Space, post_id: str) -> tuple[Message, Given] | None:
        """Its question too. An answer that cites nothing is recorded only once it is marked."""
        for post in await self.store.posts.reply_holding(space, post_id):
            if post.id == post_id and (
                asked := await self.store.messages.get(space, post.answers_id)
            ):
                given = await self.store.given_answers.to(space, asked.id)
                return asked, given or Given.of((), asked.text, asked.author.id)
        return None
