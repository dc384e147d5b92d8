"""Learning from the room as it talks: new FAQ posts, people's answers, and edits to either."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from bot.workers.listener import ListenerWorker
from core.conversation.addressing import without_address
from core.conversation.events import Content, Message, Person, Reaction, Space, Visibility
from core.listening.reading import Heard, Reading
from core.policy.rules import Mode, Rules
from core.sources.answers import (
    LEARNT,
    Answer,
    Standing,
    answer_from,
    faq_post,
    may_teach,
    posted_text,
    trusted_as,
)
from core.sources.learning import Exchange, Links, approves, verdict_in
from core.text.secrets import without_secrets
from storage.answers import AnswerRepository
from storage.contexts import ContextStore
from storage.members import MemberRepository

_MOST_SUGGESTIONS = 200


class ChatSources:
    """Serves one connection. Callers hold the channel's lock, and it never asks the platform."""

    def __init__(
        self,
        me: Person,
        answers: AnswerRepository,
        contexts: ContextStore,
        members: MemberRepository,
        listener: ListenerWorker,
        trusted: Collection[str],
    ) -> None:
        self._me, self._answers, self._contexts, self._members = me, answers, contexts, members
        self._listener, self._trusted = listener, trusted

    async def on_message(
        self,
        message: Message,
        earlier: Sequence[Message],
        rules: Rules,
        reading: Reading | None = None,
        has_time: bool = True,
    ) -> None:
        """Without time, it learns only from FAQ posts and trusted members."""
        if not may_teach(message, self._me):
            return
        if rules.faq and (post := faq_post(message, earlier[-1] if earlier else None)):
            await self._answers.put(post)
            return
        if message.author.is_bot:
            return
        trust = trusted_as(message.author, self._trusted)
        if not (has_time or trust):
            return
        purposes = (
            reading.purposes
            if reading and reading.purposes
            else (await self._listener.purpose_reader())(without_address(message))
        )
        if (verdict := verdict_in(purposes)) is None and not trust:
            return
        links = await self._links(message.space, rules)
        if verdict is not None and (judged := links.judged_by(message)):
            await (self._suggest(judged) if verdict else self._refute(judged))
        elif trust and (exchange := links.exchange(message)):
            await self._learn(exchange, Standing.TRUSTED, trust)

    async def on_reaction(self, reaction: Reaction, rules: Rules) -> None:
        if not approves(reaction.emoji) or rules.mode is Mode.OFF:
            return
        answer = await self._contexts.find(reaction.space, reaction.id)
        exchange = answer and (await self._links(answer.space, rules)).exchange(answer)
        if exchange and exchange.question.author == reaction.person:
            await self._suggest(exchange)

    async def on_edit(
        self, space: Space, message_id: str, content: Content | None, rules: Rules
    ) -> bool:
        """None is a deletion. Pins and FAQ posts follow an edit, and nothing else does.

        Returns whether any stored answer was changed or dropped.
        """
        lost, text, has_changed = [], posted_text(content) if content else None, False
        for answer in await self._answers.of(space.home):
            if answer.post.space.channel != space.channel or (
                content and answer.standing is Standing.NOTED
            ):
                continue
            if answer.post.id == message_id and without_secrets(answer.as_posted) != text:
                has_changed = True
                if text and answer.standing not in LEARNT and rules.mode is not Mode.OFF:
                    await self._answers.put(replace(answer, text=text, as_posted=text))
                else:
                    lost.append(answer.number)
            elif answer.question_id == message_id and text is None:
                lost.append(answer.number)
        await self._answers.drop(space.home, lost)
        return has_changed or bool(lost)

    async def question_for(self, answer: Message, rules: Rules) -> Message | None:
        exchange = (await self._links(answer.space, rules)).exchange(answer)
        if exchange or not answer.reply_to:
            return exchange.question if exchange else None
        return await self._contexts.find(answer.space, answer.reply_to)

    async def _suggest(self, exchange: Exchange) -> None:
        held = await self._answers.of(exchange.answer.space.home)
        if not _about(exchange.answer, held):
            waiting = [answer.number for answer in held if answer.standing is Standing.SUGGESTED]
            await self._answers.drop(exchange.answer.space.home, waiting[: 1 - _MOST_SUGGESTIONS])
            await self._learn(exchange, Standing.SUGGESTED, "")

    async def _refute(self, exchange: Exchange) -> None:
        server = exchange.answer.space.home
        found = _about(exchange.answer, await self._answers.of(server))
        await self._answers.drop(
            server, [a.number for a in found if a.standing is not Standing.APPROVED]
        )

    async def _learn(self, exchange: Exchange, standing: Standing, trust: str) -> None:
        answer, question = exchange.answer, exchange.question
        if len(await self._members.admitted([question, answer])) == 2 and may_teach(
            answer, self._me
        ):
            learnt = answer_from(answer, standing, question, trust)
            is_private = learnt.is_private or question.visibility is not Visibility.PUBLIC
            await self._answers.put(replace(learnt, is_private=is_private))

    async def _links(self, space: Space, rules: Rules) -> Links:
        messages = (await self._contexts.context(space)).messages
        heard: Sequence[Heard] = []
        if rules.mode.listens:
            heard = await self._listener.recall(space, messages, [self._me])
        return Links(messages, heard, await self._listener.purpose_reader())


def _about(message: Message, answers: Sequence[Answer]) -> list[Answer]:
    key = (message.space.channel, message.id)
    return [a for a in answers if (a.post.space.channel, a.post.id) == key and a.standing in LEARNT]
