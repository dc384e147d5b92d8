"""Gathering a reply's evidence, and telling later whether it still stands.

`search` does all that is slow: it asks the platform, and looks for a source. It comes before the
wait for the generator. `gather` comes after that wait, and takes the evidence as it then is.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.concurrency import KeyedLocks
from bot.intake.backfill import Backfill
from bot.intake.conversations import Conversations
from bot.intake.reconcile import Reconciler
from bot.outlet import Outlet
from bot.reminders.notes import Errands
from bot.reply.found import Found, Gathered, StaleEvidenceError, evidence_of
from bot.reply.materials import MaterialReader, with_materials
from bot.reply.recall import Recaller, asked_in
from bot.reply.recalled_prompts import with_memory
from bot.reply.sourcing import Sourcing, with_finding
from bot.settings.layers import Channel
from bot.sources.mirrors import Mirrors
from bot.sources.search import SourceSearch
from bot.workers.backlog import Backlog
from core.answering.wishes import Wish
from core.clock import Clock
from core.conversation.context import LONGEST_TEXT
from core.conversation.events import Message, Space, Visibility
from core.evidence import Destination, Evidence, Kind, Post, may_see
from core.generators.base import Abilities
from core.listening.purposes import Purpose, is_likely
from core.passages import Passage
from core.policy.agenda import Intent
from core.policy.decisions import Reason
from core.policy.rules import Mode, Rules
from core.prompts.context import messages_in_question, request_for
from core.prompts.request import Material, Request, Setting
from core.search.excerpts import excerpt_of
from core.text.secrets import without_secrets
from storage.members import MemberRepository

_MOST_SEARCHES = 3


@dataclass(frozen=True, kw_only=True)
class Gatherer:
    outlet: Outlet
    channel_locks: KeyedLocks
    conversations: Conversations
    members: MemberRepository
    sources: SourceSearch
    mirrors: Mirrors
    backfill: Backfill
    reconciler: Reconciler
    backlog: Backlog
    materials: MaterialReader
    recaller: Recaller
    errands: Errands
    sourcing: Sourcing
    clock: Clock

    async def search(self, intent: Intent, rules: Rules, abilities: Abilities) -> Found:
        found = await self._prepare(intent, rules, abilities)
        if disputed := await self._disputed_by(intent):
            return replace(found, disputed=disputed, wish=None)
        if found.wish in (None, Wish.QUESTION):
            found = await self._with_source(intent, rules, found)
        if found.wish is not Wish.QUESTION or self._has_time(intent.space):
            found = await self.recaller.added_to(found, intent, rules)
        quoted = found.recalled and found.recalled.quoted
        if found.wish is Wish.PAST and not (quoted and quoted.lines):  # A document may tell.
            sourced = await self._with_source(intent, rules, replace(found, recalled=None))
            found = sourced if sourced.source else found
        if abilities.follows_prompts and not (intent.reason.is_unprompted or found.source):
            found = replace(found, notes=await self.errands.notes_for(intent, found))
        return found

    async def _prepare(self, intent: Intent, rules: Rules, abilities: Abilities) -> Found:
        space, asked = intent.space, intent.message
        if intent.reason.is_explicit:
            await self.backfill.thread_of(asked)
        async with self.channel_locks[space.parent]:
            lines = (await self.conversations.context(space, _tokens(abilities))).messages
        await self.reconciler.confirm(Post.of(m) for m in lines if not intent.covers(m.id))
        wants_links = (
            rules.mode.listens or abilities.follows_prompts
        ) and asked.visibility is not Visibility.DM
        destination = await self.mirrors.destination(space, asked.visibility)
        channel, wish = await self.outlet.channel(space), await self.recaller.wish_in(intent, rules)
        return Found(destination, None, wants_links, abilities, channel, wish=wish)

    async def _disputed_by(self, intent: Intent) -> str | None:
        purposes = (await self.conversations.purpose_reader())(asked_in(intent))
        if not is_likely(Purpose.DISPUTES, purposes) or is_likely(Purpose.FOLLOWS_ON, purposes):
            return None
        async with self.channel_locks[intent.space.parent]:
            earlier = (await self.conversations.context(intent.space)).messages
        is_to_me = intent.is_own_request(self.outlet.me)
        return (
            await self.sourcing.feedback.answer_meant_by(intent.message, earlier)
            if is_to_me
            else None
        )

    async def _with_source(self, intent: Intent, rules: Rules, found: Found) -> Found:
        """Or with what the question's own files and links say. In `help` they only aid search."""
        abilities, is_help = found.abilities, rules.mode is Mode.HELP
        reads = rules.read_files or rules.read_images or rules.read_links
        attached: list[Material] = []
        if (abilities.follows_prompts or is_help) and reads and not intent.reason.is_unprompted:
            about = (await self.gather(intent, rules, found)).about
            can = replace(abilities, sees_images=False) if is_help else abilities
            if (read := await self.materials.read(about, rules, can)) and not is_help:
                return replace(found, read=read)
            attached = [each for each in read.values() if isinstance(each, Material)]
        if not await self.sources.has_any(found.destination):
            return found
        request = (await self.gather(intent, rules, found)).request
        request = replace(request, materials=attached, has_image=False) if attached else request
        if is_help and not intent.reason.is_unprompted:
            found = replace(
                found, solved=await self.sourcing.solved_before(request, found.destination)
            )
        for _ in range(_MOST_SEARCHES):
            if not (
                finding := await self.sourcing.finding(request, found.destination, intent.reason)
            ):
                break
            if not (
                source := (chosen := with_finding(found, finding, intent.reason, rules)).source
            ):
                return chosen
            await self._confirm(source, found.destination)
            found = replace(found, destination=await self.as_it_is_now(found, source))
            if await self._behind(source, found.destination):
                return replace(chosen, destination=found.destination)
        return found

    async def find_source(
        self, request: Request, destination: Destination, reason: Reason
    ) -> Passage | None:
        """Only one that it is sure of."""
        finding = await self.sourcing.finding(request, destination, reason)
        is_sure = finding and (finding.answers_unasked if reason.is_unprompted else finding.answers)
        return excerpt_of(finding.passage, finding.question) if finding and is_sure else None

    async def gather(
        self, intent: Intent, rules: Rules, found: Found, unfinished: Collection[str] = ()
    ) -> Gathered:
        """Raises `StaleEvidenceError` if the source is gone, or the question.

        `unfinished` are the ids of what has been streamed of this very reply.
        """
        space, more = intent.space, list[Evidence]()
        for source in found.sources:
            faqs = await self.mirrors.shared_faqs(space.home)
            if not (behind := await self._behind(source, replace(found.destination, faqs=faqs))):
                raise StaleEvidenceError
            more += behind
        remembered = evidence_of(found.recalled.lines if found.recalled else ())
        remembered += [Evidence.of(note, Kind.NOTE) for note in found.notes]
        if remembered and not await self._stand(
            remembered, await self.as_it_is_now(found, None, remembered)
        ):
            raise StaleEvidenceError
        purposes = await self.conversations.purpose_reader()
        async with self.channel_locks[space.parent]:
            context = await self.conversations.context(space, _tokens(found.abilities))
            recent = await self.conversations.context(space)
            wants_links = found.wants_links and self._has_time(space)
            links = await self.conversations.links(recent) if wants_links else []
            usable = {m.id for m in context.messages if await self._may_use(m)}
            if not intent.fragments:
                raise StaleEvidenceError
            request = request_for(
                intent.fragments,
                context,
                self.outlet.me,
                links,
                rules.persona,
                lambda m: m.id in usable and m.id not in unfinished,
            )
            about = messages_in_question(request, intent.fragments, context)
        weighs = found.is_large_model and bool(found.source)
        request = replace(request, sources=found.sources, weighs_sources=weighs, purposes=purposes)
        if not found.abilities.follows_prompts:
            return Gathered(request, more)
        setting = _setting(intent.message, found.channel, self.clock.now(), rules)
        request = replace(request, setting=setting, style=rules.style)
        request, materials = with_materials(request, about, found.read)
        is_private = intent.message.visibility is not Visibility.PUBLIC
        is_outside = materials or any(
            m.content.embeds or m.author.is_bot
            for m in context.messages
            if m.author != self.outlet.me
        )
        is_sensitive = is_private or intent.message.in_private_thread or bool(is_outside)
        return with_memory(Gathered(request, [*more, *materials], about, is_sensitive), found)

    async def as_it_is_now(
        self, found: Found, source: Passage | None, evidence: Sequence[Evidence] = ()
    ) -> Destination:
        """Before another channel is quoted, the platform itself is asked who can read it."""
        here, origin = found.destination, source.origin if source else None
        if isinstance(origin, Post):
            if origin.id and origin.space.parent != here.space.parent:
                self.outlet.invalidate(origin.space)
            return await self.mirrors.destination(here.space, here.visibility)
        channels = {post.space.channel for _, post in _posts_among(evidence, Kind.PAST, Kind.NOTE)}
        return await self.recaller.reach.widened(here, channels)

    async def still_stands(
        self, evidence: Sequence[Evidence], source: Passage | None, destination: Destination
    ) -> bool:
        """The caller holds the channel's lock."""
        if source and not await self.sources.evidence_for(source, destination):
            return False
        context = await self.conversations.context(destination.space)
        return await self._stand(evidence, destination, context.messages)

    async def _stand(
        self, evidence: Sequence[Evidence], destination: Destination, held: Sequence[Message] = ()
    ) -> bool:
        """Whether the messages among it are as they were. `held` need not be read again."""
        pieces = _posts_among(evidence, Kind.LINE, Kind.PAST, Kind.NOTE)
        now = {Post.of(message): message for message in held}
        now |= await self.conversations.find_all([post for _, post in pieces if post not in now])
        for piece, post in pieces:
            message = now.get(post)
            if piece.kind is Kind.NOTE:
                message = await self.errands.note_if_usable(post, destination)
            elif piece.kind is Kind.PAST and not may_see(destination, piece.audience):
                return False
            if not (
                message
                and await self.members.may_keep(message)
                and _still_says(message, piece.text)
            ):
                return False
        return True

    def _has_time(self, space: Space) -> bool:
        return not self.backlog.is_pressed(space.server, space.channel, 0)

    async def _may_use(self, message: Message) -> bool:
        return self.reconciler.is_confirmed(Post.of(message)) and await self.members.may_keep(
            message
        )

    async def _behind(self, source: Passage, destination: Destination) -> list[Evidence]:
        origin = source.origin
        is_confirmed = not isinstance(origin, Post) or self.reconciler.is_confirmed(origin)
        return await self.sources.evidence_for(source, destination) if is_confirmed else []

    async def _confirm(self, source: Passage, destination: Destination) -> None:
        posts = []
        for piece in await self.sources.evidence_for(source, destination):
            if piece.kind is Kind.QUESTION and isinstance(asked := piece.origin, Post):
                stored = await self.conversations.find(asked.space, asked.id)
                posts += [Post.of(stored)] if stored else []
            elif isinstance(piece.origin, Post):
                posts.append(piece.origin)
        await self.reconciler.confirm(posts)


def _posts_among(evidence: Sequence[Evidence], *kinds: Kind) -> list[tuple[Evidence, Post]]:
    return [(e, e.origin) for e in evidence if e.kind in kinds and isinstance(e.origin, Post)]


def _tokens(abilities: Abilities) -> int:
    return (abilities.prompt_tokens or 0) if abilities.follows_prompts else 0


def _setting(asked: Message, channel: Channel | None, now: datetime, rules: Rules) -> Setting:
    now = now.astimezone(ZoneInfo(rules.time_zone))
    if asked.visibility is Visibility.DM:
        return Setting(now, "a direct message")
    name = f"#{channel.name}" if channel and channel.name else "a channel"
    topic = without_secrets(channel.topic) if channel else ""
    return Setting(now, f"a thread in {name}" if asked.space.thread else name, topic)


def _still_says(message: Message, text: str) -> bool:
    """An edit that only adds, as a link's preview does, leaves a reply true."""
    now = message.content.full_text
    return all(line in now for line in text[:LONGEST_TEXT].splitlines())
