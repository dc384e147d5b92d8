"""Searching everything that a request may see. All that is slow comes here, before the generator.

No plan is made here. The kind of request only says how long a search may take, and whether a
whole period is read besides.
"""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from bot.history.messages import MessageHistory, Reader
from bot.history.scope import RecallScope
from bot.intake.backfill import Backfill
from bot.outlet import Outlet
from bot.reminders.notes import Notes
from bot.reply.findings import Findings, Place, Stretch
from bot.reply.gather import Gatherer
from bot.reply.last_answer import LastAnswers
from bot.reply.local_model import LocalModel
from bot.reply.materials import MaterialReader
from bot.reply.usable import UsableEvidence
from bot.sources.feedback import Feedback
from bot.sources.mirrors import Mirrors
from bot.sources.search import SourceSearch
from bot.workers.fair_queue import WithheldError
from bot.workers.request_reader import RequestReading
from core.answering.briefing import pages_of, period_tokens
from core.answering.plans import Situation, is_worth_showing
from core.answering.recognising import recognised
from core.answering.request_kinds import Asked, RequestKind
from core.conversation.addressing import without_address
from core.conversation.events import Message, Person, Space, Visibility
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
from core.recaps.subjects import on_the_subject
from core.reminders.moments import Setting
from core.reminders.notes import JUST_POSTED, Note, State
from core.reminders.requests import NoteRequest
from core.reminders.time_phrases import Wording
from core.reminders.wording import NoteWriter
from core.search.channels import channels_named_in
from core.search.message_query import MessageQuery
from core.search.message_results import MessageResult, what_was_said, with_its_thread
from core.search.query import Query, earlier_query, query_in
from core.search.results import AnyResult, Result, messages_in, ranked
from core.text.markup import CODE, LINK
from core.text.times import past_period
from storage.errors import UnavailableError

_log = logging.getLogger(__name__)

_THREADS_READ = 4
_PATIENCE_SECONDS = 5.0
"""How long a request that may have nothing to do with the past waits for a large index."""
_MAY_BE = 0.25
_LONGEST_REQUEST = 300
_ABOUT_THE_ROOM = (RequestKind.TALK, RequestKind.RECAP, RequestKind.FOR_ME)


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
        of_messages, messages = await self._messages(reader, names, query, asked, rules)
        names_somebody = bool(of_messages and of_messages.asks_for_somebodys_words)
        is_about_talk = asked.kind in _ABOUT_THE_ROOM or names_somebody
        if not (abilities.is_large_model or names_somebody):
            messages = [each for each in messages if not _is_a_request(each, self.outlet.me)]
        if asked.kind is RequestKind.RECAP:
            messages = [each for each in messages if not each.signals["is_out_of_time"]]
        listed: Sequence[AnyResult] = []
        if of_messages and not of_messages.has_subject:
            wants_lines = names_somebody or asked.kind is RequestKind.TALK
            said = what_was_said(of_messages, messages) if wants_lines else []
            listed, messages = [Result(line, {}) for line in said], []

        results = await self._with_threads(ranked(sections, messages, asked.signals), reader)
        results = await self._with_revisions(results, reader)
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
            on_the_subject=await self._on_the_subject(asked, names, results, now),
            names_a_closed_channel=await self._names_a_closed_channel(asked.text, names, here),
            brings_its_subject=any(
                _brings_its_subject(m, self.outlet.me) for m in intent.fragments
            ),
            has_a_note_on_it=bool(replace(of_notes, text=asked.text).notes_on_it()),
            has_documents=has_documents,
            has_materials=bool(request.materials or request.images),
            needs_the_image=needs_the_image(request),
            last_cited=last.cited if last else None,
            last_showed_results=bool(last and last.showed_results),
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
            stretch=await self._stretch(reader, names, situation, rules, here),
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

    async def _messages(
        self,
        reader: Reader | None,
        names: Mapping[Space, str],
        query: Query,
        asked: Asked,
        rules: Rules,
    ) -> tuple[MessageQuery | None, list[MessageResult]]:
        """If the search fails, or the bot is flooded and can do without it, there are none."""
        is_needed = asked.chance(*_ABOUT_THE_ROOM) >= _MAY_BE
        if not reader or not (is_needed or self._has_time(reader)):
            return None, []
        named, text = channels_named_in(query.text, names)
        reader = replace(reader, channels=named or reader.channels)
        try:
            most_seconds = None if is_needed else _PATIENCE_SECONDS
            return await self.history.search(reader, text, self.history.now(rules), most_seconds)
        except UnavailableError:
            raise
        except TimeoutError:
            pass
        except Exception:
            _log.exception("The search of history failed.")
        return None, []

    def _has_time(self, reader: Reader) -> bool:
        return self.gatherer.has_time(reader.here) and not self.history.is_crowded(reader.here.home)

    async def _on_the_subject(
        self, asked: Asked, names: Mapping[Space, str], results: Sequence[AnyResult], now: datetime
    ) -> Sequence[AnyResult]:
        if asked.kind is not RequestKind.RECAP or not (
            encoder := await self.history.listener.encoder()
        ):
            return ()
        _, rest = await asyncio.to_thread(past_period, asked.text, now)
        _, subject = channels_named_in(
            self.requests.subject_of_recap(rest), names, without_mark=True
        )
        return on_the_subject(subject, rest, messages_in(results), encoder.rank)

    async def _with_revisions(
        self, results: list[AnyResult], reader: Reader | None
    ) -> list[AnyResult]:
        """They come last, to be shown only beside what they revise."""
        held = {each.found.message for each in messages_in(results)}
        if not reader or not self._has_time(reader):
            return results
        for best in messages_in(list(filter(is_worth_showing, results)))[:1]:
            later = await self.history.revising(reader, best.found)
            new = (each for each in later if each.found.message not in held)
            unasked = dict.fromkeys(("score", "coverage", "own_coverage", "meaning"), 0.0)
            results = [*results, *(replace(e, signals={**e.signals, **unasked}) for e in new)]
        return results

    async def _with_threads(
        self, results: list[AnyResult], reader: Reader | None
    ) -> list[AnyResult]:
        """A thread's replies seldom repeat its subject, so they follow the line that was found."""
        for result in messages_in(results)[:_THREADS_READ] if reader else ():
            assert reader
            thread = await self.history.thread(reader, result.found.message.own_thread)
            results = with_its_thread(results, result, thread)
        return results

    async def _stretch(
        self,
        reader: Reader | None,
        names: Mapping[Space, str],
        situation: Situation,
        rules: Rules,
        here: Destination,
    ) -> Stretch | None:
        asked, abilities, now = situation.asked, situation.abilities, self.history.now(rules)
        recaps = (RequestKind.RECAP, RequestKind.FOR_ME)
        is_recap = asked.kind in recaps or asked.chance(*recaps) >= _MAY_BE
        if not reader or not (is_recap or (abilities.is_large_model and situation.is_about_talk)):
            return None
        period, _ = await asyncio.to_thread(past_period, asked.text, now)
        if not (is_recap or period):
            return None
        named, _ = channels_named_in(asked.text, names, without_mark=is_recap)
        is_wide = here.visibility is Visibility.DM or not is_recap
        channels = named or (reader.channels if is_wide else reader.channels[:1])
        chosen, since = await self.history.catch_up(
            replace(reader, channels=channels), now, period, situation.is_personal
        )
        chosen = chosen.only(await self.usable.still_open(chosen.lines, here))
        stretch = Stretch(chosen, since, min(period.end, now) if period else now, channels)
        if not abilities.is_large_model:
            return stretch
        lines, *more = pages_of(chosen.by_worth, period_tokens(abilities, is_recap)) or [[]]
        if more and not is_recap:
            return None  # Part of a period would only crowd out what the search found.
        return replace(stretch, by_worth=await self.usable.lines(lines, here))

    async def _names_a_closed_channel(
        self, text: str, usable: Mapping[Space, str], here: Destination
    ) -> bool:
        if "#" not in text or here.recalls or channels_named_in(text, usable)[0]:
            return False
        stored = await self.scope.channels(here.space)
        return bool(
            channels_named_in(text, {c: await self.history.rules.name(c) for c in stored})[0]
        )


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
