"""What the room's past adds to a reply: the answer itself, a catch-up, or some background."""

import asyncio
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from bot.history.messages import MessageHistory, Reader
from bot.history.scope import RecallScope
from bot.reply.found import Found, Recollection
from core.answering import citations as citing
from core.answering.citations import Cited
from core.answering.message_quotes import MessageQuoter
from core.answering.wishes import ERRANDS, Wish, wish_in
from core.conversation.addressing import without_address
from core.conversation.events import Space
from core.evidence import Destination, Evidence, may_see
from core.listening.purposes import Purpose
from core.policy.agenda import Intent
from core.policy.rules import Mode, Recall, Rules
from core.prompts.instructions import ROOMY_TOKENS
from core.search.message_query import asks_what_was_said_then
from core.search.message_records import StoredMessage
from core.search.message_results import (
    ANSWERS,
    Match,
    candidates_in_passing,
    least_in_passing,
    quotes_for,
    sureness,
    told_in,
    within,
)
from core.text.language import language_of
from core.text.times import past_period
from storage.errors import UnavailableError

_log = logging.getLogger(__name__)

_CHANNEL = re.compile(r"(?<![\w&/])#([^\W\d][\w-]*)")
_PAST_SHARE, _CATCH_UP_SHARE, _BACKGROUND_SHARE = 0.35, 0.6, 0.1
"""Of the prompt's tokens."""
_MOST_TOKENS_FOUND, _MOST_TOKENS_OF_A_STRETCH = 3000, 20_000
_BACKGROUND_SECONDS, _BEARS_ON_IT = 2.0, 0.6
_SURELY_PAST, _JUST_SAID = 0.7, timedelta(minutes=15)
_ABOUT_THE_ROOM = (Wish.PAST, Wish.CATCH_UP, Wish.FOR_THEM)


def asked_in(intent: Intent) -> str:
    return " ".join(filter(None, map(without_address, intent.fragments)))


def reader_at(here: Destination, intent: Intent | None = None) -> Reader:
    """Everybody who can read there."""
    others = (Space(*here.space.home, channel_id) for channel_id in here.recalls)
    return Reader(
        here.space,
        [here.space.parent, *others],
        lambda message: may_see(here, Evidence.of(message).audience),
        intent.addressee if intent else None,
        [fragment.id for fragment in intent.fragments] if intent else (),
    )


@dataclass(frozen=True)
class Recaller:
    desk: MessageHistory
    reach: RecallScope

    async def wish_in(self, intent: Intent, rules: Rules) -> Wish | None:
        if intent.reason.is_unprompted or not (encoder := await self.desk.listener.encoder()):
            return None
        text, me = asked_in(intent), self.desk.outlet.me
        wish = wish_in(text, intent.fragments, me, encoder)
        if wish is Wish.QUESTION and await asyncio.to_thread(
            asks_what_was_said_then, text, self.desk.now(rules), encoder
        ):
            wish = Wish.PAST
        if wish in ERRANDS and not intent.is_own_request(me):
            return None
        return wish if wish in ERRANDS or rules.recall is not Recall.OFF else None

    async def added_to(self, found: Found, intent: Intent, rules: Rules) -> Found:
        """If the search fails, the reply goes on without it."""
        is_background, is_help = found.wish is Wish.QUESTION, rules.mode is Mode.HELP
        if found.source or found.read or not (is_background or found.wish in _ABOUT_THE_ROOM):
            return found
        here = await self.reach.widened(found.destination)
        job = _Job(self, intent, rules, here, 0 if is_help else _tokens(found))
        try:
            if is_background:
                recalled = await job.background(found.abilities.follows_prompts, is_help)
            else:
                only_theirs = found.wish is Wish.FOR_THEM
                recalled = await (
                    job.past() if found.wish is Wish.PAST else job.catch_up(only_theirs)
                )
        except TimeoutError:
            return found
        except UnavailableError:
            raise
        except Exception:
            _log.exception("The search of history failed.")
            return found
        return replace(found, destination=here, recalled=recalled)


def _tokens(found: Found) -> int:
    """What a large model reads. A small one is shown nothing, since it would misreport it."""
    tokens = (found.abilities.prompt_tokens or 0) * found.abilities.follows_prompts
    return tokens if tokens >= ROOMY_TOKENS else 0


class _Job:
    def __init__(
        self, recaller: Recaller, intent: Intent, rules: Rules, here: Destination, tokens: int
    ) -> None:
        self._desk, self._reach, self._here, self._tokens = (
            recaller.desk,
            recaller.reach,
            here,
            tokens,
        )
        self._asked, self._now = asked_in(intent), recaller.desk.now(rules)
        self._reader = reader_at(here, intent)

    async def past(self) -> Recollection | None:
        wording = await self._wording()
        if refusal := await self._narrow(wording):
            return refusal
        question, matches = await self._desk.matches(self._reader, self._asked, self._now)
        if self._tokens:
            lines = quotes_for(question, matches)
        else:
            lines = await self._desk.quotes(question, self._asked, matches, ANSWERS)
        quoted = self._quoted(await self._usable(lines), wording)
        if quoted is None:
            purposes = (await self._desk.listener.purpose_reader())(self._asked)
            is_past = question.period or purposes[Purpose.ASKS_ABOUT_PAST] >= _SURELY_PAST
            if not (self._tokens or is_past):
                return None
            key = "nothing_said_anywhere" if self._here.recalls else "nothing_said"
            quoted = Cited(wording.phrase(key), [])
        shown = await self._shown(matches, _PAST_SHARE)
        return Recollection(wording, quoted, shown, citing.HOW_TO_ANSWER, self._search_again)

    async def catch_up(self, only_theirs: bool) -> Recollection:
        wording = await self._wording()
        if refusal := await self._narrow(wording, is_wide=False):
            return refusal
        period, _ = await asyncio.to_thread(past_period, self._asked, self._now)
        found, since = await self._desk.catch_up(self._reader, self._now, period and period.start)
        found = found.only(await self._still_open(found.for_them if only_theirs else found.lines))
        tokens = min(int(_CATCH_UP_SHARE * self._tokens), _MOST_TOKENS_OF_A_STRETCH)
        shown = _in_order(await self._usable(within(found.by_worth, tokens)))
        is_empty = only_theirs and not found.lines
        text = wording.phrase("nothing_for_you") if is_empty else wording.catch_up(found, since)
        quoted = Cited(text, found.lines)
        return Recollection(wording, quoted, shown, citing.HOW_TO_CATCH_UP, is_all_it_needs=True)

    async def background(self, has_model: bool, is_help: bool) -> Recollection | None:
        """In `help` mode chat is no source, so it answers only a question about a member."""
        search = self._desk.matches(self._reader, self._asked, self._now, False)
        # Nobody asked for it, so nobody is kept waiting for a large index.
        question, matches = await asyncio.wait_for(asyncio.shield(search), _BACKGROUND_SECONDS)
        if not question.has_subject or (is_help and not question.names_a_member):
            return None
        if self._tokens:
            bearing = [match for match in matches if sureness(match.hit) >= _BEARS_ON_IT]
            share = _PAST_SHARE if question.names_a_member else _BACKGROUND_SHARE
            shown = await self._shown(bearing, share)
            wording = await self._wording()
            return Recollection(wording, None, shown, citing.BACKGROUND) if shown else None
        candidates, least = candidates_in_passing(question, matches), least_in_passing(question)
        lines = await self._desk.quotes(question, self._asked, candidates, least)
        told = told_in(lines)
        if not told or (has_model and not is_help and self._is_in_the_prompt(told[0])):
            return None
        quoted = self._quoted(await self._usable(lines), wording := await self._wording())
        return Recollection(wording, quoted) if quoted else None

    def _is_in_the_prompt(self, line: StoredMessage) -> bool:
        message = line.message
        return message.space == self._here.space and self._now - message.time < _JUST_SAID

    async def _search_again(self, text: str) -> list[StoredMessage]:
        _, matches = await self._desk.matches(self._reader, text, self._now)
        return await self._shown(matches, _BACKGROUND_SHARE)

    async def _narrow(self, wording: MessageQuoter, is_wide: bool = True) -> Recollection | None:
        """To the channels that the question names. It refuses one that may not be quoted here."""
        reader, desk = self._reader, self._desk
        names = {name.casefold() for name in _CHANNEL.findall(self._asked)}
        stored = await self._reach.channels(reader.here) if names else []
        named = [c for c in stored if (await desk.rules.name(c)).casefold() in names]
        usable = [channel for channel in named if channel in reader.channels]
        if names and not usable and not self._here.recalls:
            return Recollection(wording, Cited(wording.phrase("only_here"), []))
        if usable:
            self._asked = _CHANNEL.sub("", self._asked)
        default = reader.channels if is_wide else reader.channels[:1]
        self._reader = replace(reader, channels=usable or default)
        return None

    async def _shown(self, matches: Sequence[Match], share: float) -> list[StoredMessage]:
        tokens = min(int(share * self._tokens), _MOST_TOKENS_FOUND)
        return _in_order(await self._usable(within([match.line for match in matches], tokens)))

    async def _usable(self, lines: Sequence[StoredMessage]) -> list[StoredMessage]:
        return await self._desk.standing(await self._still_open(lines))

    async def _still_open(self, lines: Sequence[StoredMessage]) -> list[StoredMessage]:
        """Before another channel's words go anywhere, the platform is asked who can read it."""
        now = await self._reach.widened(self._here, {line.message.space.channel for line in lines})
        return [line for line in lines if reader_at(now).may_see(line.message)]

    def _quoted(self, lines: Sequence[StoredMessage], wording: MessageQuoter) -> Cited | None:
        return Cited(wording.quotes(lines, self._asked), lines) if lines else None

    async def _wording(self) -> MessageQuoter:
        language = language_of(self._asked) or "en"
        return await self._desk.wording(self._here.space, self._now, language, self._here.recalls)


def _in_order(lines: Sequence[StoredMessage]) -> list[StoredMessage]:
    return sorted(lines, key=lambda line: line.message.time)
