"""What waits for staff: drafts, answers that were marked wrong, and open questions."""

from collections.abc import Sequence

from bot.commands.call import Call
from bot.commands.drafts import waiting_drafts
from bot.commands.survey import survey, texts_of
from bot.console.requests import PAGE_SIZE, PATIENCE_SECONDS, Asking, line_of
from bot.pages.views import View
from core.conversation.events import Message
from core.questions.tracking import Question


async def inbox(call: Call, asking: Asking) -> View:
    found = await survey(call, asking.start(call.now), PATIENCE_SECONDS)
    waiting, drafts, lapsed = await waiting_drafts(call), [], 0
    for review, question in waiting[:PAGE_SIZE]:
        choices = [
            {"result": place, "text": choice.text, "sources": choice.sources}
            for place, choice in enumerate(
                await call.pipeline.reviews.standing(review, question), 1
            )
            if choice
        ]
        line = await line_of(call, question)
        drafts += [{"number": review.number, "question": line, "choices": choices}] * bool(choices)
        lapsed += not choices
    drafted = {(question.space.channel, question.id) for _, question in waiting}
    marked = {(mark.channel, mark.message_id) for mark in found.wrong}
    wrong = [each for each in found.open if _is_among(each, marked)]
    rest = [each for each in found.open if not _is_among(each, drafted | marked)]
    return {
        "drafts": {"count": len(waiting) - lapsed, "items": drafts},
        "wrong": {"count": len(wrong), "items": await _shown(call, wrong[:PAGE_SIZE], True)},
        "open": {"count": len(rest), "items": await _shown(call, rest[asking.rows], False)},
        "isWhole": found.is_whole,
    }


def _is_among(question: Question, keys: set[tuple[str, str]]) -> bool:
    return any((question.post.space.channel, part) in keys for part in question.parts)


async def _shown(call: Call, questions: Sequence[Question], with_reply: bool) -> list[View]:
    shown = []
    for question, asked in await texts_of(call, questions):
        reply = await _reply_to(call, question) if with_reply else None
        line = await line_of(call, asked.message, asked.text)
        shown.append({"question": line, "reply": reply and await line_of(call, reply)})
    return shown


async def _reply_to(call: Call, question: Question) -> Message | None:
    space, posts = question.post.space, call.store.posts
    own = [post for part in question.parts for post in await posts.reply_holding(space, part)]
    found = await call.stored((post.space, post.id) for post in own)
    return min(found.values(), key=lambda message: message.time, default=None)
