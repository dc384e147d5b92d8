"""The replies that code puts together: quotations, results, recaps and lists."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from core.answering.message_quotes import MessageQuoter
from core.answering.source_quotes import quotation
from core.answering.sureness import MOST_SHOWN
from core.conversation.events import Message
from core.evidence import Post
from core.guard.inert import inert
from core.passages import Passage
from core.recaps.catch_up import CatchUp
from core.reminders.notes import Note
from core.reminders.wording import NoteWriter
from core.search.excerpts import as_one_line, excerpt_of
from core.search.message_records import StoredMessage
from core.search.message_results import with_its_context
from core.search.results import AnyResult, messages_in, sections_in
from core.text.phrases import Phrase
from core.text.times import Period

# In characters.
_FIRST_EXCERPT, _LATER_EXCERPT, _LATER_MESSAGE, _A_GRUNT = 700, 160, 220, 6


@dataclass(frozen=True)
class Shown:
    text: str
    pieces: Sequence[Passage | Message] = ()
    """All that it shows, best first."""
    is_asserted: bool = True


def answer(chosen: Sequence[AnyResult], found: Sequence[AnyResult], quoter: MessageQuoter) -> Shown:
    sections = [excerpt_of(result.found, result.asked) for result in sections_in(chosen)]
    parts = [f"{quotation(section)}\n{quoter.source_line(section)}" for section in sections]
    if lines := lines_behind(chosen, found):
        heading = Phrase.SOME_OF_IT if len(messages_in(chosen)) > 1 else Phrase.WAS_SAID
        parts.append(f"{quoter.phrase(heading)}\n{quoter.quotes(lines, chosen[0].asked)}")
    return Shown("\n\n".join(parts), [*sections, *(line.message for line in lines)])


def lines_behind(chosen: Sequence[AnyResult], found: Sequence[AnyResult]) -> list[StoredMessage]:
    """Each message with its question, its answer or its correction."""
    return list({e.message: e for result in chosen for e in _lines_of(result, found)}.values())


def closest(
    close: Sequence[AnyResult],
    found: Sequence[AnyResult],
    quoter: MessageQuoter,
    solved: Post | None = None,
) -> Shown:
    """The first section has its excerpt, and a message has its question or correction."""
    parts: list[str] = []
    pieces: list[Passage | Message] = []
    times: dict[int, datetime] = {}
    for result in close:
        if len(parts) == MOST_SHOWN:
            break
        if isinstance(section := result.found, Passage):
            is_first = not any(isinstance(piece, Passage) for piece in pieces)
            parts.append(_result_for(section, result.asked, is_first, quoter))
            pieces.append(section)
        elif section.message not in pieces:
            lines = [line for line in _lines_of(result, found) if line.message not in pieces]
            size = {"longest": _LATER_MESSAGE} if parts else {}
            first, *more = quoter.quotes(lines, result.asked, **size).split("\n")
            times[len(parts)] = max(line.message.time for line in lines)
            parts.append("\n  ".join((first, *more)))
            pieces += [line.message for line in lines]
    # Messages read in the order in which they were said, so that the last word comes last.
    moves = dict(zip(times, sorted(times, key=times.__getitem__), strict=True))
    parts = [parts[moves.get(place, place)] for place in range(len(parts))]
    parts += [solved_before(solved, quoter)] if solved else []
    return Shown("\n".join((quoter.phrase(Phrase.CLOSEST), *parts)), pieces, is_asserted=False)


def solved_before(post: Post, quoter: MessageQuoter) -> str:
    """It points to the answer and does not repeat it, since nobody has approved it."""
    link, day = quoter.link_to(post.space, post.id), f"{post.time.day} {post.time:%B}"
    where = f"[{day}]({link})" if link else f"{day}, message {post.id}"
    return f"{quoter.phrase(Phrase.SOLVED_BEFORE)} {where}"


def recap(
    chosen: CatchUp, period: Period, only_theirs: bool, is_personal: bool, quoter: MessageQuoter
) -> Shown:
    if only_theirs and not (chosen := chosen.only(chosen.for_them)).lines:
        return Shown(quoter.phrase(Phrase.NOTHING_FOR_YOU))
    return Shown(
        quoter.catch_up(chosen, *period, is_personal), [line.message for line in chosen.lines]
    )


def notes_listed(
    notes: Sequence[Note], heading: Phrase, has_more_elsewhere: bool, writer: NoteWriter
) -> str:
    lines = [writer.phrase(heading if notes else Phrase.I_HOLD_NOTHING)]
    lines += (f"- {row}" for row in writer.listed(notes))
    lines += [writer.phrase(Phrase.MORE_ELSEWHERE)] if has_more_elsewhere else []
    return "\n".join(lines)


def abilities(quoter: MessageQuoter, has_documents: bool, recall_days: int, writes: bool) -> str:
    can = {
        Phrase.CAN_SEARCH_DOCUMENTS: has_documents,
        Phrase.CAN_RECALL: recall_days > 0,
        Phrase.CAN_REMIND: True,
        Phrase.CAN_WRITE: writes,
    }
    lines = [f"- {quoter.phrase(each, days=recall_days)}" for each, is_so in can.items() if is_so]
    return "\n".join((quoter.phrase(Phrase.ABILITIES), *lines))


def _lines_of(result: AnyResult, found: Sequence[AnyResult]) -> list[StoredMessage]:
    for own in messages_in([result]):
        lines = with_its_context(own, messages_in(found)) if own.signals else [own.found]
        # A bare "yes" may answer it, but what it replies to must have some substance.
        return [
            line
            for line in lines
            if line.message.time >= own.found.message.time or len(line.message.text) > _A_GRUNT
        ]
    return []


def _result_for(section: Passage, asked: str, is_first: bool, quoter: MessageQuoter) -> str:
    if is_first:
        excerpt = replace(excerpt_of(section, asked, _FIRST_EXCERPT), has_more=False)
        return f"- {quoter.reference(section)}\n{quotation(excerpt, with_heading=False)}"
    return f"- {quoter.reference(section)}: “{inert(as_one_line(section, asked), _LATER_EXCERPT)}”"
