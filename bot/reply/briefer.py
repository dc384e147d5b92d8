"""Putting what was found for one request before a large model."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from bot.reply.findings import Findings
from bot.reply.gather import Gathered, is_one_conversation
from core.answering.briefing import (
    CONVERSATION_TOKENS,
    FOUND_TOKENS,
    LAST_CITED,
    SAVED,
    Powers,
    RowWriter,
    instructions_for,
    period_tokens,
)
from core.answering.citations import Citer, Numbering
from core.answering.plans import has_own_tools
from core.conversation.events import Message, Person
from core.evidence import Post
from core.passages import Passage
from core.policy.agenda import Intent
from core.policy.rules import Mode, Rules
from core.prompts.escaping import quoted
from core.prompts.request import Briefing, Row
from core.reminders.notes import Note
from core.search.excerpts import excerpt_of
from core.search.message_results import with_its_context
from core.search.results import AnyResult, Result, messages_in, sections_in

_WHOLE_SECTIONS, _CHANNELS_NAMED = 3, 20
# Results are a poor guide this far down. They are left to the model's own searches.
_LEAST_CHANCE, _ALWAYS_SHOWN = 0.002, 3


class Briefer:
    """For one draft."""

    def __init__(self, intent: Intent, rules: Rules, findings: Findings, me: Person) -> None:
        self.intent, self.findings, self._me = intent, findings, me
        situation, numbering = findings.situation, Numbering()
        is_unprompted, is_help = intent.reason.is_unprompted, rules.mode is Mode.HELP
        where = "the channels listed" if findings.destination.recalls else "this channel only"
        self.powers = Powers(
            has_documents=findings.situation.has_documents,
            recall=f"the last {rules.retention_days} days of {where}" if findings.reader else "",
            has_tools=has_own_tools(situation.abilities) and not is_unprompted,
            may_act=situation.is_own_request,
            only_sources=is_help,
            is_unprompted=is_unprompted,
        )
        self.rows = RowWriter(numbering, findings.quoter)
        self.citer = Citer(
            numbering=numbering,
            quoter=findings.quoter,
            me=me,
            question=" ".join(message.text for message in intent.fragments),
            only_sourced=is_help,
            commands_from_chat=situation.is_about_talk or not is_help,
            links_from_chat=not is_unprompted,
        )
        self._totals: dict[str, int] = {}
        self._first_rows = self._rows_found()

    def briefing(self, gathered: Gathered) -> Briefing:
        request, findings = gathered.request, self.findings
        citable = {Post.of(m): m for m in gathered.messages if m.author != self._me}
        numbers = {
            turn: self.rows.numbering.of(message)
            for turn, pieces in enumerate(request.evidence)
            if turn != request.focus and isinstance(post := pieces[0].origin, Post)
            if (message := citable.get(post)) and not self.intent.reason.is_unprompted
        }
        abilities = findings.situation.abilities
        is_whole = is_one_conversation(self.intent.message)
        return Briefing(
            instructions_for(self.powers),
            self._first_rows,
            numbers,
            evidence_tokens=FOUND_TOKENS + (period_tokens(abilities) if self._totals else 0),
            conversation_tokens=(abilities.prompt_tokens if is_whole else 0) or CONVERSATION_TOKENS,
            totals=self._totals,
        )

    def beyond_the_conversation(self, gathered: Gathered) -> list[Passage | Message | Note]:
        """All else that the model may have been shown, by now."""
        lines = {(message.space, message.id, message.content) for message in gathered.messages}
        pieces = self.rows.numbering.pieces
        beyond = (
            p for p in pieces if isinstance(p, Passage) or (p.space, p.id, p.content) not in lines
        )
        return [*beyond, *self.findings.notes]

    def is_sensitive(
        self, pieces: Sequence[Passage | Message | Note], of_message: Callable[[Message], bool]
    ) -> bool:
        """Whether any is out of the room's sight, so that a tool must not carry it off unasked."""
        here = self.intent.space.parent
        return any(
            not isinstance(piece, Message) or piece.space.parent != here or of_message(piece)
            for piece in pieces
        )

    def rows_for(self, results: Sequence[AnyResult]) -> list[Row]:
        """A message brings its question, its answer or its correction with it."""
        rows, messages = [], messages_in(results)
        places = {id(result.found): place for place, result in enumerate(sections_in(results))}
        for result in results:
            if isinstance(found := result.found, Passage):
                is_whole = places[id(found)] < _WHOLE_SECTIONS
                rows.append(
                    self.rows.section(excerpt_of(found, result.asked) if is_whole else found)
                )
            else:
                own = Result(found, result.signals)
                rows.append(self.rows.message(found.message, in_full=result is messages[0]))
                rows += self.rows.messages(
                    with_its_context(own, messages) if own.signals else [found]
                )
        return rows

    def _rows_found(self) -> list[Row]:
        findings, situation = self.findings, self.findings.situation
        rows, own = self.rows.notes(findings.notes, findings.writer.zone), findings.writer.now
        if own.utcoffset() != findings.quoter.now.utcoffset():
            rows.append(Row("The asker's own clock", f"{own:%a %Y-%m-%d %H:%M} {own.tzinfo}"))
        if findings.has_notes_elsewhere:
            rows.append(Row("The asker also has notes or reminders that may not be shown here", ""))
        elif findings.last_answer_id and not findings.notes:
            rows.append(Row(SAVED, "None."))
        if findings.destination.recalls:
            names = sorted(list(findings.channel_names.values())[:_CHANNELS_NAMED])
            rows.append(Row("Channels that you can search", quoted(", ".join(names))))
        for result in situation.last_cited or ():
            cited = self.rows_for([result])
            rows += [replace(row, listing=LAST_CITED) for row in cited]
        period = self._period_rows()
        found = self.rows_for([*situation.listed, *_worth_reading(situation.results)])
        found = [row for row in found if row.number not in {each.number for each in period}]
        return [*rows, *found[:_ALWAYS_SHOWN], *period, *found[_ALWAYS_SHOWN:]]

    def _period_rows(self) -> list[Row]:
        if not (stretch := self.findings.stretch):
            return []
        zone, names = self.findings.quoter.now.tzinfo, self.findings.channel_names
        since, until = (
            f"{t.astimezone(zone):%a %Y-%m-%d %H:%M}" for t in (stretch.since, stretch.until)
        )
        where = quoted(", ".join(sorted(names[c] for c in stretch.channels[:_CHANNELS_NAMED])))
        title = f"Messages in {where} from {since} to {until}"
        self._totals[title] = len(stretch.chosen.by_worth)
        return self.rows.messages(stretch.by_worth, title)


def _worth_reading(results: Sequence[AnyResult]) -> list[AnyResult]:
    """The first few of each kind are shown however poor they seem, and come early."""
    firsts = [*sections_in(results)[:_ALWAYS_SHOWN], *messages_in(results)[:_ALWAYS_SHOWN]]
    kept = [
        result
        for result in results
        if result in firsts or (result.chance >= _LEAST_CHANCE and result.has_a_bearing)
    ]
    return sorted(kept, key=lambda result: result not in firsts)
