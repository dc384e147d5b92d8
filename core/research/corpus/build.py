"""Making examples from logs, by the rule in section 4.1 of the ICRED paper."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from datetime import date

from core.conversation.events import Space
from core.conversation.turns import Turn, turn_of, window_with
from core.networks.batches import MAX_WORDS, WINDOW, first_words
from core.research.corpus.examples import Example, person_digest
from core.research.corpus.generic import is_worth_learning
from core.research.corpus.logs import Log
from core.research.corpus.nicknames import NicknameCensus
from core.research.corpus.splits import Split, split_of_day
from core.text.masking import mask

_LOOK_BACK = 40
"""How many lines back the message being answered may lie."""
_MOST_REPEATS = 5
"""A reply seen more often than this is a canned line, and further copies are dropped."""


@dataclass(frozen=True)
class _Rule:
    first_replies: bool
    fixed_days: dict[date, Split]
    names: Set[str]


def build_corpus(
    logs: Sequence[Log],
    *,
    first_replies: bool = False,
    only: Split | None = None,
    advance: Callable[[], None] = lambda: None,
) -> dict[Split, list[Example]]:
    """Make each split's examples, calling `advance` after each log.

    With `first_replies`, also keep replies that the paper drops: the speaker is new to the
    window, or the message being answered has left it and is put back. `only` skips the logs that
    are fixed to another split; their nicknames still count.
    """
    census = NicknameCensus()
    fixed_days: dict[date, Split] = {}
    for log in logs:
        census.count(log.messages)
        if log.split:
            for day in {message.time.date() for message in log.messages}:
                # A day that a publisher holds out anywhere is held out in every other log.
                if fixed_days.get(day, Split.TRAIN) is Split.TRAIN:
                    fixed_days[day] = log.split

    everywhere = census.everywhere()
    corpus: dict[Split, list[Example]] = {split: [] for split in Split}
    seen: set[tuple[str, tuple[Turn, ...], str]] = set()
    repeats: Counter[tuple[Split, str]] = Counter()
    for log in logs:
        if only and log.split not in (None, only):
            continue
        rule = _Rule(first_replies, fixed_days, everywhere | census.among(log.messages))
        for split, example in _examples(log, rule):
            # Collections overlap: the same day of the same room can come in two files.
            key = (example.day, example.context, example.reply)
            if key not in seen and repeats[split, example.reply] < _MOST_REPEATS:
                seen.add(key)
                repeats[split, example.reply] += 1
                corpus[split].append(example)
        advance()
    return corpus


def _examples(log: Log, rule: _Rule) -> Iterator[tuple[Split, Example]]:
    histories: defaultdict[Space, deque[Turn]] = defaultdict(lambda: deque(maxlen=_LOOK_BACK))
    splits: dict[Space, Split] = {}
    for message in log.messages:
        day = message.time.date()
        split = log.split or rule.fixed_days.get(day) or split_of_day(day)
        history = histories[message.space]
        if splits.get(message.space) != split:
            history.clear()
            splits[message.space] = split
        turn = turn_of(message)
        turn = replace(turn, text=mask(turn.text, rule.names))
        if turn.addressees and not message.author.is_bot and is_worth_learning(turn.text):
            example = _example(day, list(history), turn)
            if example and (example.paper_rule or rule.first_replies):
                yield split, example
        if turn.text:
            history.append(replace(turn, text=first_words(turn.text)))


def _example(day: date, history: list[Turn], reply: Turn) -> Example | None:
    target = reply.addressees[0]
    spoke_at = [index for index, turn in enumerate(history) if turn.speaker == target]
    if not spoke_at:
        return None
    numbers: dict[str, str] = {}

    def number(person: str) -> str:
        return numbers.setdefault(person, str(len(numbers)))

    context = tuple(
        Turn(number(turn.speaker), tuple(map(number, turn.addressees)), turn.text)
        for turn in window_with(history, spoke_at[-1], WINDOW)
    )
    return Example(
        day=day.isoformat(),
        context=context,
        speaker=number(reply.speaker),
        addressee=number(target),
        reply=first_words(reply.text),
        cut=len(reply.text.split()) > MAX_WORDS,
        paper_rule={reply.speaker, target} <= {turn.speaker for turn in history[-WINDOW:]},
        people=tuple(map(person_digest, numbers)),
    )
