"""`help` mode: does it pick the questions that people have not got to, and only those?"""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

from core.conversation.events import Message, Person
from core.policy.agenda import Intent
from core.policy.decisions import Reason
from core.policy.rules import Mode, Rules
from core.research.corpus.logs import Log
from core.research.evaluation.heard import HeardLog
from core.research.evaluation.scores import Table, percent

_LABELS = Path(__file__).with_name("opening_questions.json")
_ONLOOKER = Person("\0", "chime", is_bot=True)


def help_table(logs: Sequence[HeardLog], rules: Rules = Rules(mode=Mode.HELP)) -> Table:  # noqa: B008
    labelled = json.loads(_LABELS.read_text(encoding="utf-8"))["questions"]
    picks = late = questions = caught = 0
    for heard in logs:
        log, conversations = heard.log, _conversations(heard.log)
        picked = [i for i in heard.plans(_ONLOOKER, rules) if i.reason is Reason.UNANSWERED]
        picks += len(picked)
        late += sum(_was_taken_up(intent, log, conversations) for intent in picked)
        ids = {str(line) for line in labelled.get(log.path.name.split(".")[0], ())}
        for message in waiting_openers(log, rules):
            if message.id in ids:
                questions += 1
                caught += any(intent.covers(message.id) for intent in picked)
    row = {
        "picks": picks,
        "already_taken_up": percent(late, picks),
        "open_questions": questions,
        "picked": percent(caught, questions),
    }
    return Table("help", "`help`, before budgets (the open questions are model-labelled)", [row])


def _conversations(log: Log) -> dict[str, str]:
    """For each linked line, the line that its chain of links starts from."""
    roots: dict[str, str] = {}
    for message in log.messages:
        for parent in log.links.get(message.id, ())[:1]:
            roots[message.id] = roots.get(parent, parent)
    return roots


def _was_taken_up(intent: Intent, log: Log, conversations: dict[str, str]) -> bool:
    """Whether anybody else had spoken in the question's conversation when its wait ended."""
    root = conversations[intent.message.id]
    return any(
        conversations.get(m.id, m.id) == root
        and m.author != intent.addressee
        and m.time < intent.due
        for m in log.messages
    )


def _first_replies(log: Log) -> dict[str, datetime]:
    """When another person first replied to each message, or to its author's continuation of it."""
    first = {id: replies[0].time for id, replies in log.linked_replies().items() if replies}
    authors = {message.id: message.author for message in log.messages}
    for message in reversed(log.messages):
        for parent in log.links.get(message.id, ()):
            if message.id in first and authors.get(parent) == message.author:
                first[parent] = min(first.get(parent, first[message.id]), first[message.id])
    return first


def waiting_openers(log: Log, rules: Rules) -> list[Message]:
    """Messages that open a conversation and have had no reply by the end of the wait."""
    replies, wait = _first_replies(log), timedelta(seconds=rules.patience_seconds)
    return [
        message
        for message in log.messages
        if tuple(log.links.get(message.id, ())) == (message.id,)
        and not message.author.is_bot
        and replies.get(message.id, log.messages[-1].time) > message.time + wait
    ]
