"""Shows that every function that reads a member's or a model's text takes linear time.

    python benchmarks/text_scaling.py

Each function gets many awkward texts at the usual size, 4,000 characters, and at ten times that.
Linear work takes about ten times as long, and quadratic work a hundred. It exits with 1 if any
function grows more than thirtyfold on a text that takes it over 20 ms.
"""

import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime

from core.answering import grounding, source_quotes
from core.conversation.addressing import address, without_address
from core.conversation.events import Content, Message, Person, Space
from core.conversation.roster import Roster
from core.conversation.turns import Turn
from core.evidence import Document
from core.formats import discord_markup, mrkdwn
from core.generators.base import Written
from core.guard import commands, links, own_turn
from core.guard.guard import Guard
from core.listening import names
from core.passages import Passage, Section, passages_of
from core.policy import phrases
from core.prompts import chat, escaping
from core.prompts.request import Request
from core.search import query
from core.sources import answers
from core.text import (
    excerpts,
    language,
    markup,
    masking,
    reasoning,
    safety,
    secrets,
    sentences,
    splitting,
    tidying,
    words,
)

USUAL, MOST_GROWTH, NEGLIGIBLE_SECONDS = 4000, 30, 0.02
UNITS = [
    *"a \n`*_[(<>@#\\\"'.-:/|~1é語", "a. ", "a\n", "\n\n ", "a.", "a-", "a_", "a/", "a:", "a@",
    "a,", "`a", "``a", "```a\n", "*a ", "**a", "[a](", "[a]", "![", "(a. ", "<a", "<@U1",
    "<think>", "</think>", "> ", "- ", "1. ", "| a ", "a|b\n-|-\n", "http://", "www.", "a.com ",
    "x.py ", "1.2.3.4 ", "ann: ", "ann: a\n", "@ann ", "rm ", "rm-", "rm -", "mv-", "apt-",
    "chmod-", "xargs -a ", "curl ", "find / ", "dd ", "sk-", "eyJ", "SG.", "password",
    "password=", "token: ", "-----BEGIN PRIVATE KEY-----", "://a:", "please ", "ok ", "thanks ",
    "not ", "ignore ", "who ", "Q: a? ", "One two three four. ", "system", "# ",
]  # fmt: skip

ANN, ROOM = Person("ann", "ann"), Space("bench", "", "main")

GUARD = Guard(links.AllowList(), longest=10**6)


def asked(text: str = "why?") -> Request:
    turns = [Turn("ann", (), text), Turn("ann", ("bot",), text)]
    return Request(turns, "bot", "ann", 1, {"ann": "ann", "bot": "chime"})


GROUNDS = grounding.Grounds("It takes 5 seconds.", "", (), "why?")


def said(text: str) -> Message:
    return address(
        Message(ROOM, "1", datetime.now(UTC), Person("bo", "bo"), Content(text)), [Roster([ANN])]
    )


def passage(text: str) -> Passage:
    return Passage("", text, Document("a.md"))


def pin(text: str) -> object:
    return answers.answer_from(said(text), answers.Standing.PINNED).passages()


FUNCTIONS: dict[str, Callable[[str], object]] = {
    "Guard.check": lambda text: GUARD.check(Written(text), asked()),
    "Guard.check, cut off": lambda text: GUARD.check(Written(text, False), asked()),
    "Guard.check_start": lambda text: GUARD.check_start(text, asked()),
    "own_turn": lambda text: own_turn.own_turn(text, asked()),
    "unsupported_in": lambda text: grounding.unsupported_in(text, GROUNDS),
    "without_links": lambda text: links.without_links(text, lambda link: False),
    "address": lambda text: without_address(said(text)),
    "chat_for": lambda text: chat.chat_for(asked(text), 1000, lambda text: len(text) // 3),
    "passages_of": lambda text: passages_of([Section("", text)], Document("a.md")),
    "a pin's passages": pin,
    "quotation": lambda text: source_quotes.quotation(passage(text)),
    "split_message": lambda text: splitting.split_message(text, 2000),
    "split_for_slack": lambda text: mrkdwn.split_for_slack(text, 3800),
    "to_markdown": lambda text: mrkdwn.to_markdown(text, {}),
    "readable": lambda text: discord_markup.readable(text, discord_markup.Directory({}, {}, {})),
    "marks_solved": lambda text: phrases.marks_solved(text, [text]),
} | {
    function.__name__: function
    for function in (
        commands.wrecks_a_machine, escaping.escaped, excerpts.excerpt, excerpts.plain_name,
        language.language_of, names.plain_words, links.with_file_names_as_code, markup.own_words,
        markup.without_markup, masking.mask, mrkdwn.tagged_ids, mrkdwn.to_mrkdwn,
        phrases.plainly_asks_for_quiet, phrases.is_wordless,
        query.query_for, reasoning.without_reasoning, safety.is_destructive,
        safety.is_offensive, secrets.without_secrets, sentences.sentences,
        sentences.whole_sentences, tidying.tidy, words.subject_words,
    )
}  # fmt: skip


def seconds(function: Callable[[str], object], unit: str, size: int, tries: int) -> float:
    text, taken = f"x {unit * (size // len(unit))}x", []
    for _ in range(tries):
        started = time.process_time()
        function(text)
        taken.append(time.process_time() - started)
    return min(taken)


def main() -> int:
    failures = 0
    print("| function | slowest at 40,000 characters | on | times as long as at 4,000 |")
    print("| --- | --- | --- | --- |")
    for name, function in FUNCTIONS.items():
        if sys.argv[1:] and name not in sys.argv[1:]:
            continue
        function("It loads whatever it needs, such as example.org's suffix, before it is timed.")
        rows = []
        for unit in UNITS:
            if (large := seconds(function, unit, 10 * USUAL, 1)) > NEGLIGIBLE_SECONDS:
                growth = large / seconds(function, unit, USUAL, 3)
                if growth > MOST_GROWTH:  # Once more, in case the host held it up.
                    growth *= min(seconds(function, unit, 10 * USUAL, 1) / large, 1)
                rows.append((growth > MOST_GROWTH, large, unit, growth))
        if rows:
            is_bad, large, unit, growth = max(rows)
            failures += is_bad
            print(
                f"| {name} | {1000 * large:,.0f} ms | `{unit!r}` | "
                f"{growth:.0f}{' (too many)' * is_bad} |",
                flush=True,
            )
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
