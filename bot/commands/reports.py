"""`unanswered`, `report` and `audit`"""

from collections import Counter
from datetime import datetime, timedelta

from bot.commands.call import Call
from bot.commands.spec import Command, Parameter
from bot.commands.survey import lacking, survey, texts_of
from bot.commands.values import counted, moment, when
from core.policy.decisions import Outcome
from core.questions.tracking import Fate
from core.text.excerpts import excerpt, plain_name

_SHOWN = 15
_DRAFTS_SHOWN = 5
_LOOKED_AT, _SUBJECTS_SHOWN, _PATIENCE_SECONDS = 300, 8, 20
_OPEN_FOR = timedelta(days=30)
_STILL_READING = "I am still going over the messages, so this is not all. Ask again in a minute."


async def _unanswered(call: Call) -> str:
    found = await survey(call, call.now - _OPEN_FOR, _PATIENCE_SECONDS)
    lines = [f"**{counted(len(found.open), 'open question')}**, latest first"]
    for _, asked in await texts_of(call, found.open[:_SHOWN]):
        question = asked.message
        link = await call.link(question.space, question.id, when(question.time))
        lines.append(f"- {link}, {plain_name(question.author.name)}: {excerpt(asked.text)}")
    lines = lines if found.open else ["No questions of the last 30 days are open."]
    return "\n".join([*lines, *[_STILL_READING] * (not found.is_whole)])


async def _report(call: Call, since: str = "7d") -> str:
    start, decisions = moment(since, call.now), call.store.decisions
    outcomes: Counter[str] = Counter()
    replies: Counter[str] = Counter()
    shadowed: Counter[str] = Counter()
    for space, outcome, reason, count in await decisions.tally(call.server, start):
        if outcome is not Outcome.OWN_MESSAGE and await call.can_read(space.channel):
            tallies = {Outcome.REPLIED: replies, Outcome.SHADOW: shadowed}
            tallies.get(outcome, outcomes)[
                reason if reason and outcome in tallies else outcome
            ] += count
    total = outcomes.total() + replies.total() + shadowed.total()
    lines = [
        f"**{counted(total, 'message')} since {when(start)}**, in the channels that you can read",
        f"Replies: {_listed(replies)}",
        f"The rest: {_listed(outcomes)}",
    ]
    lines += await _questions(call, start)
    if shadowed:
        lines.append(f"In shadow it would have replied: {_listed(shadowed)}")
    drafts = [
        d
        for d in await decisions.in_shadow(call.server, start, _LOOKED_AT)
        if d.draft and await call.can_see(d.message)
    ]
    for decision in drafts[:_DRAFTS_SHOWN]:
        asked = decision.message
        link = await call.link(asked.space, asked.id, when(asked.time))
        lines.append(f"- {link}: {excerpt(asked.text, 80)} → {excerpt(decision.draft or '', 200)}")
    return "\n".join(lines)


async def _questions(call: Call, start: datetime) -> list[str]:
    found = await survey(call, start, _PATIENCE_SECONDS)
    if not found.questions:
        return [_STILL_READING] * (not found.is_whole)
    fates, gaps = found.fates, await lacking(call, found.open, _PATIENCE_SECONDS)
    dropped = f"{fates[Fate.DROPPED]:,} dropped, " * bool(fates[Fate.DROPPED])
    lines = [
        f"**{counted(len(found.questions), 'question')}**: {fates[Fate.BY_A_PERSON]:,} answered by "
        f"people, {fates[Fate.BY_THE_BOT]:,} by me, {dropped}and {fates[Fate.OPEN]:,} left open",
        f"My answers: {len(found.helpful):,} marked helpful, and {len(found.wrong):,} marked wrong",
    ]
    lines += ["**Open, and not in my sources**"] * bool(subjects := gaps.subjects)
    for subject in subjects[:_SUBJECTS_SHOWN]:
        asked = subject[0].asked
        link = await call.link(asked.message.space, asked.message.id, when(asked.message.time))
        like = f", and {len(subject) - 1} like it" * (len(subject) > 1)
        lines.append(f"- {excerpt(asked.text)} ({link}){like}")
    if rest := sum(map(len, subjects[_SUBJECTS_SHOWN:])):
        lines.append(f"- {counted(rest, 'other question')}")
    if gaps.covered:
        lines.append(f"My sources may answer {counted(gaps.covered, 'other open question')}.")
    return [*lines, *[_STILL_READING] * (not (found.is_whole and gaps.is_whole))]


async def _audit(call: Call) -> str:
    lines: list[str] = []
    for change in await call.store.audit.latest(call.server, _LOOKED_AT):
        if len(lines) < _SHOWN and (not change.channel or await call.can_read(change.channel)):
            place = f" in {await call.name_of(change.channel)}" if change.channel else ""
            lines.append(
                f"- {when(change.time)}, {plain_name(change.actor.name)}{place}: {change.what}"
            )
    return "\n".join(("**Latest changes**", *lines)) if lines else "Nothing has been changed yet."


def _listed(counts: Counter[str]) -> str:
    return (
        ", ".join(f"{name.replace('_', ' ')} {n:,}" for name, n in counts.most_common()) or "none"
    )


COMMANDS = [
    Command("unanswered", "List the questions that nobody has answered", _unanswered),
    Command(
        "report",
        "Count questions and replies, and show what shadow would have said",
        _report,
        [Parameter("since", "Such as 24h. The default is 7d")],
    ),
    Command("audit", "List who changed what", _audit),
]
