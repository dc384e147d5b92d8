"""Whether the bot helps, day by day. Nothing is counted for a single member."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, date, timedelta
from statistics import median

from bot.commands.call import Call
from bot.commands.survey import Survey, survey
from bot.console.requests import PATIENCE_SECONDS, Asking
from bot.pages.views import View
from core.questions.tracking import Fate, Question
from storage.given_answers import Mark


async def overview(call: Call, asking: Asking) -> View:
    found = await survey(call, start := asking.start(call.now), PATIENCE_SECONDS)
    spent = await call.store.spending.by_day(call.server)
    questions: defaultdict[date, list[Question]] = defaultdict(list)
    marks: defaultdict[date, list[Mark]] = defaultdict(list)
    for question in found.questions:
        questions[question.post.time.astimezone(UTC).date()].append(question)
    for mark in found.marks:
        marks[mark.given_at.astimezone(UTC).date()].append(mark)
    days = [start.date() + timedelta(number) for number in range(asking.days)]
    return {
        "total": _counts(found, sum(spent.get(day, 0) for day in days)),
        "days": [
            {"day": str(day)} | _counts(Survey(questions[day], marks[day], True), spent.get(day, 0))
            for day in days
        ],
        "keptDays": (await call.rules()).retention_days,
        "isWhole": found.is_whole,
    }


def _counts(found: Survey, tokens: int) -> View:
    fates = found.fates
    return {
        "asked": len(found.questions),
        **{fate: fates[fate] for fate in Fate},
        "helpful": len(found.helpful),
        "wrong": len(found.wrong),
        "peopleTook": _median_seconds(found.questions, Fate.BY_A_PERSON),
        "botTook": _median_seconds(found.questions, Fate.BY_THE_BOT),
        "tokens": tokens,
    }


def _median_seconds(questions: Sequence[Question], fate: Fate) -> float | None:
    waits = [
        max((answer.time - each.post.time).total_seconds(), 0)
        for each in questions
        if (answer := each.by_a_person if fate is Fate.BY_A_PERSON else each.by_the_bot)
        and each.fate is fate
    ]
    return round(median(waits), 1) if waits else None
