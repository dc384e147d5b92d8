"""The list of questions that the bot had no answer to, and the word to staff."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from bot.errors import DeliveryError
from bot.history.quotations import Quotations
from bot.outlet import Button, Outlet, Reply
from bot.sources.staff_notices import draft_notice, may_show_staff, question_notice
from core.clock import Clock
from core.conversation.events import Message, Space, Visibility
from core.evidence import Destination, Evidence, Post
from core.listening.reading import Reading
from core.policy.agenda import Intent
from core.policy.decisions import Reason
from core.policy.rules import Rules
from core.sources.reviews import Review
from storage.store import Store

_log = logging.getLogger(__name__)

_NOTICES_AN_HOUR = 20
_SURE = 0.7


def question_of(intent: Intent) -> Message:
    return max(intent.fragments, key=lambda message: len(message.text))


@dataclass(frozen=True, kw_only=True)
class OpenQuestions:
    store: Store
    outlet: Outlet
    quotations: Quotations
    clock: Clock

    async def add(self, intent: Intent, rules: Rules) -> None:
        if await self.open(question := question_of(intent), rules):
            await self._tell_staff(question, rules, "Unanswered")

    async def reopen(self, question: Message, rules: Rules) -> None:
        await self.store.reviews.lapse(question.space, [question.id], settled_too=True)
        if await self.open(question, rules):
            await self._tell_staff(question, rules, "My answer was marked wrong")

    async def open(self, question: Message, rules: Rules) -> bool:
        """Whether staff are to be told. A DM or a private thread is nobody else's business."""
        now, space, questions = self.clock.now(), question.space, self.store.open_questions
        if question.visibility is Visibility.DM or question.in_private_thread:
            return False
        if not await questions.add(question, now):
            return False
        if rules.staff_channel in ("", space.channel) or rules.shadow or rules.is_muted(now):
            return False
        return await questions.count_since(space.home, now - timedelta(hours=1)) <= _NOTICES_AN_HOUR

    async def close(self, space: Space, ids: Sequence[str]) -> None:
        await self.store.open_questions.close(space, ids)
        await self.drop_drafts(space, ids)

    async def drop_drafts(self, space: Space, ids: Sequence[str]) -> None:
        """It does not wait for the platform, so a lock may be held."""
        await self.store.reviews.lapse(space, ids)
        await self.quotations.delete_withdrawn(space.home, seconds=0)

    async def close_answered(self, message: Message, reading: Reading | None) -> None:
        """Strike off what a person's message answers."""
        if message.author.is_bot:
            return
        if not (askers := await self.store.open_questions.askers(message.space)):
            return
        links = reading.links if reading else {}
        guessed = (key for key, chance in links.items() if chance >= _SURE)
        answered = filter(None, {message.reply_to, message.space.thread, *guessed})
        if ids := [key for key in answered if askers.get(key) not in (None, message.author.id)]:
            await self.close(message.space, ids)

    async def show_draft(
        self,
        question: Message,
        review: Review,
        choice: int,
        evidence: Sequence[Evidence],
        rules: Rules,
    ) -> None:
        """In place of an earlier notice of it."""
        staff = Space(*question.space.home, rules.staff_channel)
        channel = await self.outlet.channel(staff)
        there = Destination(staff, Visibility.PUBLIC, channel.name if channel else "")
        may_show = may_show_staff(there, [Evidence.of(question), *evidence])
        text, buttons = draft_notice(question, self._link(question), review, choice, may_show)
        post_id = await self._post(question, staff, text, buttons, evidence if may_show else ())
        if post_id and not await self.store.reviews.note_notice(review, staff, post_id):
            await self.store.quotations.withdraw_post(staff, post_id)
        await self.quotations.delete_withdrawn(staff.home)

    async def _tell_staff(self, question: Message, rules: Rules, why: str) -> None:
        text = question_notice(question, self._link(question), why)
        await self._post(question, Space(*question.space.home, rules.staff_channel), text)

    async def _post(
        self,
        question: Message,
        staff: Space,
        text: str,
        buttons: Sequence[Button] = (),
        evidence: Sequence[Evidence] = (),
    ) -> str | None:
        """It is deleted when anything that it shows is erased."""
        shown = [Evidence.of(question), *evidence]
        await self.store.evidence.record(staff, question.id, shown, self.clock.now())
        try:
            post_id = await (
                self.outlet.ask_staff(staff, text, buttons)
                if buttons
                else self.outlet.announce(staff, text)
            )
        except DeliveryError as error:
            _log.warning("%s", error)
            return None
        if post_id:
            await self.store.posts.add(staff, post_id, question, self.clock.now())
            quoted = [piece.origin for piece in shown if isinstance(piece.origin, Post)]
            await self.quotations.note(
                staff, post_id, Reply(question, Reason.UNANSWERED, text, quoted=quoted)
            )
        return post_id

    def _link(self, question: Message) -> str:
        return self.outlet.link_to(question.space, question.id) or f"#{question.space.channel}"
