"""The list of questions that found no answer, and the word to staff."""

import logging
from datetime import timedelta

from bot.errors import DeliveryError
from bot.outlet import Outlet
from core.clock import Clock
from core.conversation.addressing import without_address
from core.conversation.events import Message, Space, Visibility
from core.evidence import Evidence
from core.listening.reading import Reading
from core.policy.agenda import Intent
from core.policy.rules import Rules
from core.text.excerpts import excerpt, plain_name
from storage.evidence import EvidenceRepository
from storage.open_questions import OpenQuestionRepository
from storage.posts import PostRepository

_log = logging.getLogger(__name__)

_NOTICES_AN_HOUR = 20
_SURE = 0.7


class OpenQuestions:
    def __init__(
        self,
        questions: OpenQuestionRepository,
        posts: PostRepository,
        evidence: EvidenceRepository,
        outlet: Outlet,
        clock: Clock,
    ) -> None:
        self._questions, self._posts, self._evidence = questions, posts, evidence
        self._outlet, self._clock = outlet, clock

    async def add(self, intent: Intent, rules: Rules) -> None:
        await self._open(max(intent.fragments, key=lambda m: len(m.text)), rules, "Unanswered")

    async def reopen(self, question: Message, rules: Rules) -> None:
        await self._open(question, rules, "My answer was marked wrong")

    async def _open(self, question: Message, rules: Rules, why: str) -> None:
        """A DM or a private thread is nobody else's business."""
        now, space = self._clock.now(), question.space
        if question.visibility is Visibility.DM or question.in_private_thread:
            return
        if not await self._questions.add(question, now):
            return
        if rules.staff_channel in ("", space.channel) or rules.shadow or rules.is_muted(now):
            return
        recent = await self._questions.count_since(space.home, now - timedelta(hours=1))
        if recent <= _NOTICES_AN_HOUR:
            await self._tell_staff(question, Space(*space.home, rules.staff_channel), why)

    async def close_answered(self, message: Message, reading: Reading | None) -> None:
        """Strike off what a person's message answers."""
        if message.author.is_bot or not (askers := await self._questions.askers(message.space)):
            return
        guessed = [
            id for id, chance in (reading.links if reading else {}).items() if chance >= _SURE
        ]
        answered = filter(None, {message.reply_to, message.space.thread, *guessed})
        if ids := [id for id in answered if askers.get(id) not in (None, message.author.id)]:
            await self._questions.close(message.space, ids)

    async def _tell_staff(self, question: Message, staff: Space, why: str) -> None:
        """What was said in a private channel stays there: staff get only the link."""
        link = self._outlet.link_to(question.space, question.id) or f"#{question.space.channel}"
        text = f"{why}: {link}"
        if question.visibility is Visibility.PUBLIC:
            text += (
                f"\n{plain_name(question.author.name)}: {excerpt(without_address(question), 300)}"
            )
        await self._evidence.record(staff, question.id, [Evidence.of(question)], self._clock.now())
        try:
            if post_id := await self._outlet.announce(staff, text):
                await self._posts.add(staff, post_id, question, self._clock.now())
        except DeliveryError as error:
            _log.warning("%s", error)
