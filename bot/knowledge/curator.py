"""Keeping the knowledge from chat true to the room: pins, FAQ channels and people's answers."""

import time
from collections.abc import Sequence
from dataclasses import replace

from bot.runtime.outlet import Outlet
from bot.runtime.places import Places
from bot.runtime.services import Services
from core.conversation.events import Content, Message, Person, Reaction, Space, Visibility
from core.knowledge.answers import LEARNT, Answer, Standing, answer_from, posted_text
from core.knowledge.learning import Exchange, Links, approves, confirms, denies
from core.listening.reading import Heard
from core.policy.rules import Mode, Rules
from core.recent import Recent

_MOST_FAQ_POSTS = 500
_MOST_SUGGESTIONS = 200
_TRUE_FOR_SECONDS, _RETRY_SECONDS = 6 * 3600, 60


class Curator:
    """Serves one connection. Callers hold the channel's lock."""

    def __init__(self, services: Services, outlet: Outlet, places: Places) -> None:
        self._places = places
        self._services = services
        self._answers = services.library.answers
        self._outlet = outlet
        self._mirrored: Recent[tuple[Space, Standing], float] = Recent(10_000)
        """Until when each copy is taken to be true."""

    def is_mirrored(self, space: Space, standing: Standing) -> bool:
        return time.monotonic() < (self._mirrored.get((space, standing)) or 0)

    def doubt(self, space: Space, standing: Standing) -> None:
        """Have them read again before they are next used. Slack pins a thread's to its channel."""
        self._mirrored.drop_where(lambda key: key[0].parent == space.parent and key[1] is standing)

    async def mirror(self, space: Space, standing: Standing) -> int | None:
        """Read the pins, or an FAQ channel's posts, afresh. If the platform will not say, None."""
        is_pins = standing is Standing.PINNED
        found = await (
            self._outlet.pins(space) if is_pins else self._outlet.history(space, _MOST_FAQ_POSTS)
        )
        lasts = _RETRY_SECONDS if found is None else _TRUE_FOR_SECONDS
        self._mirrored.put((space, standing), time.monotonic() + lasts)
        if found is None and not is_pins:  # Its posts are kept up by their own events too.
            return None
        kept = [m for m in await self._services.admitted(found or ()) if self._may_teach(m)]
        pairs = zip([None, *kept], kept, strict=False)
        posts = [self._pin(m) if is_pins else _faq_post(m, before) for before, m in pairs]
        answers = [post for post in posts if post]
        held = await self._answers.of(space.home)
        if answers or any(a.standing is standing and space.holds(a.post.space) for a in held):
            await self._answers.mirror(space, standing, answers)
        return len(answers)

    async def on_message(self, message: Message, earlier: Sequence[Message], rules: Rules) -> None:
        if not self._may_teach(message):
            return
        if rules.faq and (post := _faq_post(message, earlier[-1] if earlier else None)):
            await self._answers.put(post)
            return
        trusted_as = self._trusted_as(message.author)
        is_verdict = confirms(message.text) or denies(message.text)
        if message.author.is_bot or not (trusted_as or is_verdict):
            return
        links = await self._links(message.space, rules)
        if is_verdict and (judged := links.judged_by(message)):
            await (self._refute(judged) if denies(message.text) else self._suggest(judged))
        elif trusted_as and (exchange := links.exchange(message)):
            await self._learn(exchange, Standing.TRUSTED, trusted_as)

    async def on_reaction(self, reaction: Reaction, rules: Rules) -> None:
        if not approves(reaction.emoji) or rules.mode is Mode.OFF:
            return
        answer = await self._services.contexts.find(reaction.space, reaction.id)
        exchange = answer and (await self._links(answer.space, rules)).exchange(answer)
        if exchange and exchange.question.author == reaction.person:
            await self._suggest(exchange)

    async def on_edit(self, space: Space, message_id: str, content: Content | None) -> None:
        """None is a deletion. Pins and FAQ posts follow an edit, and nothing else does."""
        lost, text = [], posted_text(content) if content else None
        for answer in await self._answers.of(space.home):
            if answer.post.space.channel != space.channel:
                continue
            if answer.post.id == message_id and answer.as_posted != text:
                is_off = (await self._places.rules_at(space)).mode is Mode.OFF
                if text and answer.standing not in LEARNT and not is_off:
                    await self._answers.put(replace(answer, text=text, as_posted=text))
                else:
                    lost.append(answer.number)
            elif answer.question_id == message_id and text is None:
                lost.append(answer.number)
        await self._answers.drop(space.home, lost)

    async def question_for(self, answer: Message, rules: Rules) -> Message | None:
        exchange = (await self._links(answer.space, rules)).exchange(answer)
        if exchange or not answer.reply_to:
            return exchange.question if exchange else None
        return await self._services.contexts.find(answer.space, answer.reply_to)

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

    async def _learn(self, exchange: Exchange, standing: Standing, trusted_as: str) -> None:
        answer, question = exchange.answer, exchange.question
        if len(await self._services.admitted([question, answer])) == 2 and self._may_teach(answer):
            learnt = answer_from(answer, standing, question, trusted_as)
            is_private = learnt.is_private or question.visibility is not Visibility.PUBLIC
            await self._answers.put(replace(learnt, is_private=is_private))

    async def _links(self, space: Space, rules: Rules) -> Links:
        messages = (await self._services.contexts.context(space)).messages
        heard: Sequence[Heard] = []
        if rules.mode.listens:
            heard = await self._services.ear.recall(space, messages, [self._outlet.me])
        return Links(messages, heard)

    def _may_teach(self, message: Message) -> bool:
        is_hidden = message.visibility is Visibility.DM or message.in_private_thread
        return not is_hidden and message.author != self._outlet.me

    def _trusted_as(self, person: Person) -> str:
        trusted = self._services.settings.sources.trusted
        # Anybody can take any name behind a bridge.
        own = () if person.relay else (person.id, *person.roles)
        return next((key for key in own if key in trusted), "")

    def _pin(self, message: Message) -> Answer:
        return answer_from(message, Standing.PINNED, trusted_as=self._trusted_as(message.author))


def _faq_post(message: Message, before: Message | None) -> Answer | None:
    """A reply in an FAQ channel is anybody's, and needs trust or approval as it does elsewhere."""
    if message.reply_to or message.space.thread not in ("", message.id):
        return None
    follows_question = (
        before and before.author == message.author and before.text.rstrip("*_ ").endswith("?")
    )
    is_answer = (
        follows_question and not message.space.thread and "?" not in message.text.partition("\n")[0]
    )
    return answer_from(message, Standing.FAQ, before if is_answer else None)


def _about(message: Message, answers: Sequence[Answer]) -> list[Answer]:
    key = (message.space.channel, message.id)
    return [a for a in answers if (a.post.space.channel, a.post.id) == key and a.standing in LEARNT]
