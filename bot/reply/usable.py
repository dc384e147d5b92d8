"""Whether a piece of evidence may be used in a reply, now, and whether it still stands later."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from bot.history.messages import MessageHistory
from bot.history.scope import RecallScope
from bot.intake.conversations import Conversations
from bot.intake.reconcile import Reconciler
from bot.outlet import Outlet
from bot.reminders.notes import Notes
from bot.reply.drafts import Basis, StaleEvidenceError
from bot.sources.mirrors import Mirrors
from bot.sources.search import SourceSearch
from core.conversation.context import LONGEST_TEXT
from core.conversation.events import Message
from core.evidence import Destination, Evidence, Kind, Post, may_see
from core.passages import Passage
from core.reminders.notes import SCHEDULED, Note
from core.search.message_records import StoredMessage
from core.search.message_results import with_those_linked
from core.search.results import AnyResult, messages_in, sections_in
from storage.members import MemberRepository

_MOST_SECTIONS, _MOST_MESSAGES = 10, 30


@dataclass(frozen=True, kw_only=True)
class UsableEvidence:
    outlet: Outlet
    conversations: Conversations
    members: MemberRepository
    sources: SourceSearch
    mirrors: Mirrors
    history: MessageHistory
    scope: RecallScope
    notes: Notes
    reconciler: Reconciler

    async def among(
        self, results: Sequence[AnyResult], here: Destination
    ) -> tuple[list[AnyResult], Destination]:
        """The best results that the platform confirms, and the place as it now is."""
        sections = [result.found for result in sections_in(results)[:_MOST_SECTIONS]]
        lines = [result.found for result in with_those_linked(messages_in(results), _MOST_MESSAGES)]
        await self._confirm(sections, here)
        here = await self._with_sources_as_they_are(here, sections)
        kept: list[object] = [*await self.lines(lines, here)]
        kept += [section for section in sections if await self._behind(section, here)]
        ids = set(map(id, kept))
        return [result for result in results if id(result.found) in ids], here

    async def lines(self, lines: Sequence[StoredMessage], here: Destination) -> list[StoredMessage]:
        return await self.history.standing(await self.still_open(lines, here))

    async def still_open(
        self, lines: Sequence[StoredMessage], here: Destination
    ) -> list[StoredMessage]:
        """Before another channel's words go anywhere, the platform is asked who can read it."""
        now = await self.scope.widened(here, {line.message.space.channel for line in lines})
        return [line for line in lines if may_see(now, Evidence.of(line.message).audience)]

    async def basis_of(
        self, pieces: Iterable[Passage | Message | Note], here: Destination
    ) -> Basis:
        """Raises `StaleEvidenceError` if a section is gone."""
        evidence, sections = list[Evidence](), []
        for piece in pieces:
            if isinstance(piece, Note):
                evidence.append(Evidence.of(piece.message, Kind.NOTE))
            elif isinstance(piece, Message):
                evidence.append(Evidence.of(piece, Kind.PAST))
            elif behind := await self._behind(piece, here):
                evidence += behind
                sections.append(piece)
            else:
                raise StaleEvidenceError
        return Basis(evidence, sections)

    async def as_it_is_now(self, here: Destination, basis: Basis) -> Destination:
        """The platform itself is asked who can read each other channel that is drawn on."""
        here = await self._with_sources_as_they_are(here, basis.sections)
        posts = _posts_among(basis.evidence, Kind.PAST, Kind.NOTE)
        return await self.scope.widened(here, {post.space.channel for _, post in posts})

    async def still_stands(
        self, basis: Basis, here: Destination, held: Sequence[Message] = ()
    ) -> bool:
        """It makes no platform call. The messages of `held` need not be read again."""
        for section in basis.sections:
            if not await self.sources.evidence_for(section, here):
                return False
        pieces = _posts_among(basis.evidence, Kind.LINE, Kind.PAST, Kind.NOTE)
        pieces = [p for p in pieces if p[0].kind is Kind.NOTE or not p[1].id.startswith(SCHEDULED)]
        now = {Post.of(message): message for message in held}
        now |= await self.conversations.find_all([post for _, post in pieces if post not in now])
        for piece, post in pieces:
            message = now.get(post)
            if piece.kind is Kind.NOTE:
                message = await self.notes.still_held(post, piece.text, here)
            elif piece.kind is Kind.PAST and not may_see(here, piece.audience):
                return False
            if not (message and _still_says(message, piece.text)):
                return False
            if not await self.members.may_keep(message):
                return False
        return True

    async def _with_sources_as_they_are(
        self, here: Destination, sections: Sequence[Passage]
    ) -> Destination:
        posts = [section.origin for section in sections if isinstance(section.origin, Post)]
        for space in {p.space for p in posts if p.id and p.space.parent != here.space.parent}:
            self.outlet.invalidate(space)
        if not posts:
            return here
        return replace(
            here, faqs=(await self.mirrors.destination(here.space, here.visibility)).faqs
        )

    async def _behind(self, section: Passage, here: Destination) -> list[Evidence]:
        origin = section.origin
        is_confirmed = not isinstance(origin, Post) or self.reconciler.is_confirmed(origin)
        return await self.sources.evidence_for(section, here) if is_confirmed else []

    async def _confirm(self, sections: Sequence[Passage], here: Destination) -> None:
        posts = []
        for section in (each for each in sections if isinstance(each.origin, Post)):
            for piece in await self.sources.evidence_for(section, here):
                if piece.kind is Kind.QUESTION and isinstance(asked := piece.origin, Post):
                    stored = await self.conversations.find(asked.space, asked.id)
                    posts += [Post.of(stored)] if stored else []
                elif isinstance(piece.origin, Post):
                    posts.append(piece.origin)
        await self.reconciler.confirm(posts)


def _posts_among(evidence: Sequence[Evidence], *kinds: Kind) -> list[tuple[Evidence, Post]]:
    return [(e, e.origin) for e in evidence if e.kind in kinds and isinstance(e.origin, Post)]


def _still_says(message: Message, text: str) -> bool:
    """An edit that only adds, as a link's preview does, leaves a reply true."""
    now = message.content.full_text
    return all(line in now for line in text[:LONGEST_TEXT].splitlines())
