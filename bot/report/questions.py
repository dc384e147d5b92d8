"""The questions of a replay: which nobody answered, and what they are about."""

from collections.abc import Sequence

from bot.pages.views import Seen, View
from bot.runtime.pipeline import Pipeline
from bot.sources.gaps import Asked, Searched, by_subject
from core.policy.decisions import Outcome
from core.questions.tracking import Fate, Question, questions_in
from core.search.message_records import StoredMessage, record_of

_MOST_SEARCHED, _SUBJECTS_SHOWN = 600, 10


async def questions_of(recorded: Sequence[Seen], pipeline: Pipeline) -> View:
    """Each question is given by its place among the messages."""
    places = {(seen.message.space.parent, seen.message.id): n for n, seen in enumerate(recorded)}
    lines = (
        StoredMessage(seen.message, record_of(seen.message, seen.reading)) for seen in recorded
    )

    def parts_of(question: Question) -> list[Seen]:
        return [recorded[places[question.post.space.parent, part]] for part in question.parts]

    def place_of(question: Question) -> int:
        return places[question.post.space.parent, question.post.id]

    def is_a_gap(question: Question) -> bool:
        outcomes = {seen.decision.outcome for seen in parts_of(question) if seen.decision}
        if Outcome.NO_SOURCE in outcomes:
            return not (question.by_a_person or question.is_dropped)
        return question.fate is Fate.OPEN and not question.is_for_the_bot

    questions = questions_in(lines, pipeline.outlet.me)
    # Those left open come first, if there are too many to search for all.
    searched = sorted(questions, key=is_a_gap)[::-1][:_MOST_SEARCHED]
    found: list[Searched] = []
    for server in dict.fromkeys(question.post.space.home for question in searched):
        own = [q for q in searched if q.post.space.home == server]
        asked = [
            Asked.of(recorded[place_of(q)].message, [s.message for s in parts_of(q)]) for q in own
        ]
        found += (await pipeline.gaps.looked_up(list(zip(own, asked, strict=True)), None))[0]

    def subjects(some: Sequence[Searched]) -> View:
        groups = by_subject(some)
        named = [
            {"name": own[0].asked.text, "questions": sorted(place_of(e.question) for e in own)}
            for own in groups[:_SUBJECTS_SHOWN]
        ]
        others = (place_of(each.question) for own in groups[_SUBJECTS_SHOWN:] for each in own)
        return {"named": named, "others": sorted(others)}

    gaps = [each for each in found if is_a_gap(each.question)]
    return {
        "unanswered": [place_of(question) for question in questions if question.is_left_by_people],
        "questions": [place_of(question) for question in questions],
        "searched": len(found),
        "subjects": subjects(found),
        "gaps": subjects([each for each in gaps if not each.looked.is_covered]),
        "covered": sum(each.looked.is_covered for each in gaps),
    }
