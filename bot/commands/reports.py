"""`unanswered`, `report` and `audit`"""

from collections import Counter
from datetime import datetime

from bot.commands.call import Call
from bot.commands.spec import Command, Parameter
from bot.commands.values import counted, moment, when
from core.conversation.addressing import without_address
from core.policy.decisions import Outcome, Reason
from core.sources.subjects import subjects_of
from core.sources.verdicts import Verdict
from core.text.excerpts import excerpt, plain_name

_SHOWN = 15
_DRAFTS_SHOWN = 5
_LOOKED_AT, _MOST_OPEN = 300, 5000
_NOT_LEFT = (Outcome.REPLIED, Outcome.PART_OF_BURST, Outcome.WITHDRAWN, Outcome.WAITING)


async def _unanswered(call: Call) -> str:
    questions = await call.visible(await call.store.open_questions.latest(call.server, _LOOKED_AT))
    if not questions:
        return "No questions are open. They are gathered in channels whose mode is `help`."
    lines = [f"**{counted(len(questions), 'open question')}**, latest first"]
    for question in questions[:_SHOWN]:
        link = await call.link(question.space, question.id, when(question.time))
        lines.append(
            f"- {link}, {plain_name(question.author.name)}: {excerpt(without_address(question))}"
        )
    return "\n".join(lines)


async def _report(call: Call, since: str = "7d") -> str:
    start, decisions = moment(since, call.now), call.store.decisions
    outcomes: Counter[str] = Counter()
    replies: Counter[str] = Counter()
    shadowed: Counter[str] = Counter()
    left_to_people = 0
    for space, outcome, reason, count in await decisions.tally(call.server, start):
        if outcome is not Outcome.OWN_MESSAGE and await call.can_read(space.channel):
            is_open = reason is Reason.UNANSWERED and outcome not in _NOT_LEFT
            left_to_people += count * (is_open or outcome is Outcome.NO_SOURCE)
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
    lines += await _questions(call, start, left_to_people)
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


async def _questions(call: Call, start: datetime, left_to_people: int) -> list[str]:
    given = [
        g
        for g in await call.store.given_answers.since(call.server, start)
        if await call.can_read(g[0])
    ]
    latest = await call.store.open_questions.latest(call.server, _MOST_OPEN)
    still_open = await call.visible(question for question in latest if question.time > start)
    verdicts, by_bot = Counter(verdict for *_, verdict in given), {each[:2] for each in given}
    never_answered = sum((q.space.channel, q.id) not in by_bot for q in still_open)
    if not (asked := max(left_to_people, never_answered) + len(given)):
        return []
    lines = [
        f"**{counted(asked, 'question')}**: {asked - len(given) - never_answered:,} answered by "
        f"people, {len(given):,} by me ({verdicts[Verdict.HELPFUL]:,} marked helpful, "
        f"{verdicts[Verdict.WRONG] + verdicts[Verdict.BARRED]:,} marked wrong), and "
        f"{len(still_open):,} left open"
    ]
    for name, places in subjects_of([without_address(question) for question in still_open]):
        first = still_open[places[0]]
        link = await call.link(first.space, first.id, when(first.time))
        example = excerpt(without_address(first), 80)
        lines.append(f"- {len(places)} open about {excerpt(name)}, such as {example} ({link})")
    return lines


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
