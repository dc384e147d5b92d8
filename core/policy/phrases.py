"""The conventions of chat that need no model: commands, reactions and tags, and a plain hush."""

import re
from collections.abc import Iterable

_POLITE = (
    r"(?:\W|\b(?:please|pls|plz|just|now|ok|okay|oh|hey|no|bot|dude|man|already|thanks|seriously"
    r"|lol|omg|ugh|here|(?:can|could|will|would) (?:you|u)|you (?:can|should|need to)"
    r"|(?:for|until|while) (?:now|once|a|an|the|we|i|\d+)\b[^,.?!]*|in (?:here|this \w+)"
    r"|to (?:me|us|every\w*(?: \w+)?))\b)*+"
)
_PLAINLY_QUIET = (
    r"(?:be|keep|stay) (?:quiet|silent)|hush(?: up)?|shush|stfu|shut (?:the \w+ )?(?:up|it)|zip it"
    r"|pipe down|butt out|(?:stay|keep) out of (?:this|it)|leave (?:me|us) alone"
    r"|(?:stop|quit) (?:talk|reply|respond|answer|interrupt|spamm|post|butt)ing(?: in)?"
)
_MAYBE_QUIET = (
    r"quiet(?: down)?|silence|sh+|go away|mute(?: yourself)?|(?:nobody|no one) asked(?: you)?"
    r"|(?:stop|quit)(?: it| that)?|(?:that'?s )?enough"
    r"|(?:don'?t|do not) (?:talk|reply|respond|interrupt)"
)
_ASKS_FOR_QUIET = re.compile(
    rf"{_POLITE}(?:(?:{_PLAINLY_QUIET}|{_MAYBE_QUIET})\b{_POLITE})+",
    re.IGNORECASE,
)

_ON_IT = re.compile(
    "[👀🙋🔍🔎🫡]|(?:eyes|mag|mag_right|looking|claimed|on.?it|saluting_face|.*raising.hand)(?::|$)"
)
_SETTLED = re.compile("[✅☑✔]|(?:\\w+_check(?:_mark)?|done|solved|resolved)$")
_DONE = r"(?:(?:re)?solved|answered|closed|fixed|done|completed?|claimed|in progress)"
_DONE_TAG = re.compile(rf"\W*{_DONE}\W*", re.IGNORECASE)
_DONE_TITLE = re.compile(rf"[\[(]{_DONE}[\])]|^{_DONE}:|^[✅✔]", re.IGNORECASE)
_COMMAND = re.compile(r"[!?][a-z]+(?: |$)|/[a-z]+$", re.IGNORECASE)
_SHORTCODE = re.compile(r":[\w+-]{1,64}:")
_WORD = re.compile(r"\w+")


def plainly_asks_for_quiet(text: str) -> bool:
    """For when the listener cannot load. The whole message must ask it, in English."""
    return len(text) <= 100 and bool(_ASKS_FOR_QUIET.fullmatch(text.replace("’", "'")))


def is_command(text: str) -> bool:
    """Whether it is an order for another bot, such as "!rank".

    A platform keeps slash commands to itself, so a line that opens with a slash opens with a path.
    """
    return bool(_COMMAND.match(text))


def is_wordless(text: str) -> bool:
    """Emoji alone are a gesture. They may get one back, but never words."""
    return not re.search(r"[^\W_]|\?", _SHORTCODE.sub("", text))


def claims_question(emoji: str, *, by_asker: bool) -> bool:
    """An asker's own 👀 only asks for attention."""
    name = emoji.lower()
    return bool(_SETTLED.match(name) or (_ON_IT.match(name) and not by_asker))


def marks_solved(title: str, tags: Iterable[str]) -> bool:
    return bool(_DONE_TITLE.search(title)) or any(map(_DONE_TAG.fullmatch, tags))


def say_the_same(one: str, other: str) -> bool:
    first, second = (set(_WORD.findall(text[:500].casefold())) for text in (one, other))
    return bool(first) and len(first & second) >= 0.75 * len(first | second)
