"""What people ask that the sources lack, and a draft FAQ made from what staff replied."""

import re
from collections.abc import Sequence
from datetime import timedelta

from bot.commands.call import Call, LastingDesk
from bot.commands.spec import Refusal
from bot.commands.survey import MOST_SEARCHED, lacking, survey
from bot.commands.values import counted
from bot.console.requests import PAGE_SIZE, PATIENCE_SECONDS, Asking, line_of
from bot.pages.views import View
from bot.sources.gaps import Searched
from core.conversation.addressing import without_address
from core.conversation.events import Message
from core.evidence import Post
from core.questions.tracking import Fate, Question
from core.text.times import Period

_SHOWN_OF_A_SUBJECT, _EXPORT_SECONDS = 8, 60
_CODE = re.compile(r"(```[\w+#.-]*\n[^`]*\n```|(?<!`)`[^`\n]+`(?!`))")
"""Only what every reader of Markdown takes for code."""
_MARKS = re.compile(r"[<\\`\[~]|^[#=-](?! )|^#", re.MULTILINE)
_ONE_ANSWER_LASTS = timedelta(minutes=3)


async def gaps(call: Call, asking: Asking) -> View:
    """The open ones are the gaps. Those that people had to answer are listed apart."""
    found = await survey(call, asking.start(call.now), PATIENCE_SECONDS)
    left, answered = found.open, _by_people(found.questions)
    missing = await lacking(call, left, PATIENCE_SECONDS / 2)
    # They are searched for in turn, the open ones first.
    met = await lacking(call, answered * missing.is_whole, PATIENCE_SECONDS / 2)
    return {
        "open": await _listed(call, missing.subjects, asking.rows),
        "answered": await _listed(call, met.subjects, slice(PAGE_SIZE // 2)),
        "covered": missing.covered,
        "unsearched": max(len(left) - MOST_SEARCHED, 0),
        "isWhole": found.is_whole and missing.is_whole and met.is_whole,
    }


async def faq(call: Call, asking: Asking) -> View:
    """It names no member."""
    assert isinstance(call.desk, LastingDesk)
    found = await survey(call, asking.start(call.now), _EXPORT_SECONDS)
    answered = _by_people(found.questions)[:MOST_SEARCHED]
    helpers = {each.by_a_person.author.id for each in answered if each.by_a_person}
    staff = {key for key in helpers if await call.desk.is_staff(key, call.settings.staff)}
    theirs = [each for each in answered if each.by_a_person and each.by_a_person.author.id in staff]
    missing, entries = await lacking(call, theirs, _EXPORT_SECONDS), []
    if not (found.is_whole and missing.is_whole):
        raise Refusal("I am still going over the questions. Try again in a minute.")
    for subject in missing.subjects:
        replies = [await _as_markdown(call, each.question) for each in subject[:3]]
        if body := "\n\n".join(filter(None, replies)):
            entries.append(
                f"## {inert_markdown(' '.join(subject[0].asked.text.split())[:300])}\n\n{body}"
            )
    if not entries:
        raise Refusal("In that time staff have answered no question that the sources lack.")
    await call.audit(f"exported a draft FAQ of {counted(len(entries), 'question')}")
    opening = "# Draft FAQ\n\nThese are staff's replies in chat. Check each before you publish it."
    return {"text": "\n\n".join((opening, *entries)) + "\n", "count": len(entries)}


def _by_people(questions: Sequence[Question]) -> list[Question]:
    return [each for each in questions if each.fate is Fate.BY_A_PERSON]


async def _listed(call: Call, subjects: Sequence[Sequence[Searched]], rows: slice) -> View:
    shown = []
    for subject in subjects[rows]:
        some = subject[:_SHOWN_OF_A_SUBJECT]
        given = subject[0].question.by_a_person
        reply = await call.stored([(given.space, given.id)]) if given else {}
        shown.append(
            {
                "count": len(subject),
                "questions": [await line_of(call, e.asked.message, e.asked.text) for e in some],
                "nearest": subject[0].looked.nearest,
                "reply": next(
                    iter([await line_of(call, m, without_address(m)) for m in reply.values()]), None
                ),
            }
        )
    return {"count": len(subjects), "questions": sum(map(len, subjects)), "items": shown}


async def _as_markdown(call: Call, question: Question) -> str:
    if not (question.by_a_person and (lines := await _whole_reply(call, question.by_a_person))):
        return ""
    text = "\n\n".join(inert_markdown(without_address(line).strip()) for line in lines)
    place = await call.name_of(lines[0].space.channel)
    return f"{text}\n\n*From {place}, {lines[0].time:%Y-%m-%d}.*"


async def _whole_reply(call: Call, first: Post) -> list[Message]:
    """With what its author went straight on to say."""
    period = Period(first.time, first.time + _ONE_ANSWER_LASTS)
    said = [
        line.message for line in await call.store.records.latest(first.space, 100, None, period)
    ]
    said = [each for each in said if each.space == first.space]
    lines: list[Message] = []
    for message in said:
        if lines and (message.author != first.author or message.addressees or message.reply_to):
            break
        lines += [message] * bool(lines or message.id == first.id)
    return await call.visible(lines)


def inert_markdown(text: str) -> str:
    """Outside its code, it can hold no HTML, no image, no heading and no link with a label."""
    parts = _CODE.split(text)
    parts[::2] = (_MARKS.sub(r"\\\g<0>", prose) for prose in parts[::2])
    # A fence needs lines of its own.
    parts[1::2] = (f"\n\n{code}\n\n" if "\n" in code else code for code in parts[1::2])
    return "".join(parts).strip()
