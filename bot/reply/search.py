"""Searching everything that a request may see. All that is slow comes here, before the generator.

No plan is made here. The kind of request only says how long a search may take, and whether a
whole period is read besides.
"""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from bot.history.messages import MessageHistory, Reader
from bot.history.scope import RecallScope
from bot.intake.backfill import Backfill
from bot.outlet import Outlet
from bot.reminders.notes import Notes
from bot.reply.findings import Findings, Place
from bot.reply.gather import Gatherer
from bot.reply.last_answer import LastAnswers
from bot.reply.local_model import LocalModel
from bot.reply.materials import MaterialReader
from bot.reply.past_talk import ABOUT_THE_ROOM, PastTalk
from bot.reply.usable import UsableEvidence
from bot.sources.feedback import Feedback
from bot.sources.mirrors import Mirrors
from bot.sources.search import SourceSearch
from bot.workers.fair_queue import WithheldError
from bot.workers.request_reader import RequestReading
from core.answering.plans import Situation
from core.answering.recognising import recognised
from core.answering.request_kinds import RequestKind
from core.conversation.addressing import without_address
from core.conversation.events import Message, Person, Visibility
from core.evidence import Destination, Post
from core.generators.base import Abilities
from core.guard.unread import needs_the_image
from core.listening.purposes import LIKELY
from core.passages import Passage
from core.policy.agenda import Intent
from core.policy.decisions import Reason
from core.policy.rules import Mode, Recall, Rules
from core.prompts.instructions import askers_language
from core.prompts.request import Material, Request
from core.reminders.moments import Setting
from core.reminders.notes import JUST_POSTED, Note, State
from core.reminders.requests import NoteRequest
from core.reminders.time_phrases import Wording
from core.reminders.wording import NoteWriter
from core.search.message_results import MessageResult, what_was_said, without_others_own
from core.search.query import Query, earlier_query, query_in
from core.search.results import AnyResult, Result, ranked
from core.text.markup import CODE, LINK
from core.text.phrases import Phrase
from core.text.words import subject_words
from storage.errors import UnavailableError

_log = logging.getLogger(__name__)

_MAY_BE = 0.25
_LONGEST_REQUEST = 300
_REFUSAL_LASTS = timedelta(minutes=5)


def asked_in(intent: Intent) -> str:
    return " ".join(filter(None, map(without_address, intent.fragments)))


@dataclass(frozen=True, kw_only=True)
class Searcher:
    outlet: Outlet
    backfill: Backfill
    gatherer: Gatherer
    materials: MaterialReader
    requests: RequestReading
    local_model: LocalModel
    mirrors: Mirrors
    sources: SourceSearch
    history: MessageHistory
    past: PastTalk
    scope: RecallScope
    usable: UsableEvidence
    notes: Notes
    feedback: Feedback
    last_answers: LastAnswers

    async def search(self, intent: Intent, rules: Rules, abilities: Abilities) -> Findings:
        place, request = await self._prepare(intent, rules, abilities)
        asked, action = await self.requests.read(asked_in(intent))
        here, language = place.destination, askers_language(request)
        writer = await self.notes.zones.writer_for(
            intent.addressee, here.space.home, rules, language
        )
        of_notes = await self._note_request(intent, asked.text, writer, here)
        if intent.is_own_request(self.outlet.me):
            asked, action = await asyncio.to_thread(recognised, asked, action, of_notes)
        if asked.kind is RequestKind.SET_REMINDER and asked.is_settled:
            # Its words for the time tell its language better than so short a text does.
            told = (await asyncio.to_thread(Wording, asked.text)).language
            writer = writer if told == "en" else replace(writer, language=told)
        is_open = asked.text and not asked.is_settled and intent.reason is not Reason.UNANSWERED
        if abilities.reads_the_room and is_open:
            if opinion := await self.local_model.opinion_on(asked, intent, rules):
                asked = opinion
            else:  # It is busy or broken, so the bot goes on without it.
                abilities = replace(abilities, reads_the_room=False, writes=False)
        if action and not abilities.is_large_model:
            request = request.asking(asked.text)
        is_about_last = asked.chance(RequestKind.SOURCE, RequestKind.SHORTER) >= LIKELY
        query = (is_about_last and earlier_query(request)) or query_in(request)
        is_asked = not intent.reason.is_unprompted
        has_documents = await self.sources.has_any(here)
        may_search = has_documents and not needs_the_image(request)
        sections = await self.sections(query, here, intent) if may_search else []

        reads_history = self.outlet.reads_history(intent.space, intent.addressee)
        may_recall = is_asked and reads_history and rules.recall is not Recall.OFF
        here = await self.scope.for_request(here, query.text) if may_recall else here
        reader = Reader.at(here, intent.fragments) if may_recall else None
        names = {c: await self.history.rules.name(c) for c in (reader.channels if reader else ())}
        of_messages, messages = await self.past.messages(reader, names, query, asked, rules)
        names_somebody = bool(of_messages and of_messages.asks_for_somebodys_words)
        is_about_talk = asked.kind in ABOUT_THE_ROOM or names_somebody
        if not (abilities.is_large_model or names_somebody):
            messages = [each for each in messages if not _is_a_request(each, self.outlet.me)]
            messages = without_others_own(of_messages, messages) if of_messages else messages
        if asked.kind is RequestKind.RECAP:
            messages = [each for each in messages if not each.signals["is_out_of_time"]]
        listed: Sequence[AnyResult] = []
        if of_messages and not of_messages.has_subject:
            wants_lines = names_somebody or asked.kind is RequestKind.TALK
            said = what_was_said(of_messages, messages) if wants_lines else []
            listed, messages = [Result(line, {}) for line in said], []

        results = await self.past.with_threads(ranked(sections, messages, asked.signals), reader)
        results = await self.past.with_revisions(results, reader)
        results, here = await self.usable.among(results, here)
        listed, here = await self.usable.among(listed, here)
        notes = [note for note in of_notes.notes if _is_worth_telling(note, writer.now)]
        held = sum(note.state is State.HELD for note in notes)
        last = await self.last_answers.before(intent, here) if reads_history else None
        now = self.history.now(rules)
        situation = Situation(
            abilities=abilities,
            mode=rules.mode,
            reason=intent.reason,
            asked=asked,
            purposes=request.purposes(asked.text),
            results=results,
            listed=listed,
            action=action,
            is_own_request=intent.is_own_request(self.outlet.me),
            may_recall=may_recall,
            is_about_talk=is_about_talk,
            on_the_subject=await self.past.on_the_subject(asked, names, results, now),
            names_a_closed_channel=await self.past.names_a_closed_channel(asked.text, names, here),
            brings_its_subject=any(
                _brings_its_subject(m, self.outlet.me) for m in intent.fragments
            ),
            has_a_note_on_it=bool(replace(of_notes, text=asked.text).notes_on_it()),
            has_documents=has_documents,
            has_materials=bool(request.materials or request.images),
            needs_the_image=needs_the_image(request),
            last_cited=last.cited if last else None,
            last_showed_results=bool(last and last.showed_results),
            presses_a_refusal=is_asked and await self._presses_a_refusal(intent, asked.text),
        )
        is_support = rules.mode is Mode.HELP and is_asked and reads_history
        return Findings(
            place=replace(place, destination=here),
            situation=situation,
            searched_for=query.text,
            quoter=await self.history.quoter(here.space, now, language, here.recalls),
            reader=reader,
            channel_names=names,
            writer=writer,
            note_request=of_notes,
            stretch=await self.past.stretch(reader, names, situation, rules, here),
            notes=notes,
            has_notes_elsewhere=is_asked
            and intent.reason is not Reason.SCHEDULED
            and await self.notes.count(intent.addressee, here.space) > held,
            last_answer_id=last.id if last else None,
            solved=await self.sources.solved_before(request.question, here) if is_support else None,
        )

    async def sections(
        self, query: Query, here: Destination, intent: Intent
    ) -> list[Result[Passage]]:
        """If the search fails, the reply goes on without it."""
        try:
            barred = await self.feedback.barred_for(here.space, query.text)
            found = await self.sources.find(query, here, intent.reason, barred)
            return [each for each in found if self._may_be_given(each.found, intent)]
        except (WithheldError, UnavailableError):
            raise
        except Exception:
            _log.exception("The search for a source failed.")
            return []

    def _may_be_given(self, section: Passage, intent: Intent) -> bool:
        """A channel's pins and answers are part of its past."""
        origin = section.origin
        if section.is_hearsay and intent.reason.is_unprompted:
            return False
        is_from_here = (
            isinstance(origin, Post) and origin.id and origin.space.parent == intent.space.parent
        )
        return not is_from_here or self.outlet.reads_history(intent.space, intent.addressee)

    async def _presses_a_refusal(self, intent: Intent, text: str) -> bool:
        """As "so it's booked?" does: it brings no subject but that of the errand just declined."""
        lines, asker = await self.gatherer.lines_before(intent), intent.addressee
        own = [m for m in lines if m.author == self.outlet.me and asker in m.addressees][-1:]
        return any(
            Phrase.CANNOT_DO.opens(refusal.text)
            and intent.message.time - refusal.time <= _REFUSAL_LASTS
            and errand.id == refusal.reply_to
            and subject_words(text) <= subject_words(errand.text)
            for refusal in own
            for errand in lines
        )

    async def _note_request(
        self, intent: Intent, text: str, writer: NoteWriter, here: Destination
    ) -> NoteRequest:
        asked, me = intent.message, self.outlet.me
        setting = Setting(asked.time.astimezone(writer.zone), is_own_zone=writer.is_own_zone)
        if intent.reason.is_unprompted or intent.reason is Reason.SCHEDULED:
            return NoteRequest(text, setting, ())
        notes = await self.notes.of(asked.author, here)
        lines = [m for m in await self.gatherer.lines_before(intent) if m.author != me]
        named = (p for m in intent.fragments for p in (*m.content.tagged, *m.addressees))
        people = dict.fromkeys((*named, *(line.author for line in reversed(lines))))
        replied_to = asked.reply_to if asked.reply_to_author != me else None
        return NoteRequest(
            text,
            setting,
            [note for note in notes if not intent.covers(note.message.id)],
            self.requests.asking_words,
            [person for person in people if person not in (me, asked.author)],
            replied_to or "",
            asked.space.thread or (lines[-1].id if lines else ""),
        )

    async def _prepare(
        self, intent: Intent, rules: Rules, abilities: Abilities
    ) -> tuple[Place, Request]:
        """Fetch and confirm the conversation, and read the question's files and links."""
        space, message = intent.space, intent.message
        if intent.reason.is_explicit:
            await self.backfill.thread_of(message)
        await self.gatherer.confirm_conversation(intent, abilities)
        listens = rules.mode.listens or abilities.follows_prompts
        here = await self.mirrors.destination(space, message.visibility)
        place = Place(
            replace(here, member=intent.addressee),
            await self.outlet.channel(space),
            wants_links=listens and message.visibility is not Visibility.DM,
        )
        gathered = await self.gatherer.gather(intent, rules, abilities, place)
        is_help, request = rules.mode is Mode.HELP, gathered.request
        reads = rules.read_files or rules.read_images or rules.read_links
        if not (reads and (abilities.follows_prompts or is_help)) or intent.reason.is_unprompted:
            return place, request
        only_aids_search = is_help and not abilities.is_large_model
        can = replace(abilities, sees_images=False) if only_aids_search else abilities
        read = await self.materials.read(gathered.about, rules, can)
        if not only_aids_search:
            place = replace(place, read=read)
            return place, (await self.gatherer.gather(intent, rules, abilities, place)).request
        texts = [each for each in read.values() if isinstance(each, Material)]
        return place, replace(request, materials=texts, has_image=request.has_image and not texts)


def _is_worth_telling(note: Note, now: datetime) -> bool:
    is_just_over = note.state is State.OVER and now - note.touched_at < JUST_POSTED
    return note.state is State.HELD or is_just_over


def _is_a_request(result: MessageResult, me: Person) -> bool:
    """What somebody else once asked of the bot is no answer. What they told it may be."""
    return me in result.found.message.addressees and result.signals["asks"] >= _MAY_BE


def _brings_its_subject(message: Message, me: Person) -> bool:
    """A "tl;dr" with a link, a paste or somebody's post is about that, and not about the room."""
    text = message.text
    has_paste = len(text) > _LONGEST_REQUEST or any("\n" in code for code in CODE.findall(text))
    points_at_one = (
        message.reply_to_author not in (None, me) and message.reply_to != message.space.thread
    )
    return bool(has_paste or points_at_one or message.content.attachments or LINK.search(text))
