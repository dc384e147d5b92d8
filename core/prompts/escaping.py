"""Keeping members' text and names from passing for a chat template's own marks."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028\u2029\u2060\ufeff\ud800-\udfff]")
# A server finds special tokens in whatever it is sent, and we cannot ask which it has.
_TOKEN_OPENING = re.compile(
    r"<(?=[|｜]|</?SYS>>|/?(?:s|bos|eos|pad|unk|mask|think|\w*[_▁]\w*|\w+\|)>)|\[(?=/?[A-Z_]{3,}\])"
)
_ROLE = re.compile(
    r"(?:^[ \t#*]*(?i:system|assistant|user|human|instruction|response)[ *]*"
    r"|\b(?:SYSTEM|ASSISTANT|USER))(:)",
    re.MULTILINE,
)
_NOT_FOR_MEMBERS = {"system", "assistant", "user", "admin", "you", "me", "i", "everyone", "someone"}
_LONGEST_NAME = 24


def escaped(text: str) -> str:
    """It reads the same to a person. A space breaks each token, and a dash each role label."""
    text = _TOKEN_OPENING.sub(r"\g<0> ", _CONTROL.sub("", text))
    return _ROLE.sub(lambda match: f"{match[0][:-1]} -", text)


def quoted(text: str) -> str:
    """On one line and between quotation marks, which nothing in it can close."""
    return '"' + " ".join(escaped(text).replace('"', "'").split()) + '"'


def defuser(special_tokens: Iterable[str]) -> Callable[[str], str]:
    """A function that breaks up one model's own special tokens, whatever they look like."""
    tokens = sorted(token for token in special_tokens if len(token.strip()) > 1)
    if not tokens:
        return lambda text: text
    openings = (f"{re.escape(token[0])}(?={re.escape(token[1:])})" for token in tokens)
    pattern = re.compile("|".join(openings))
    return lambda text: pattern.sub(r"\g<0> ", text)


def plain_label(name: str) -> str:
    parts = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name))
    return "-".join(parts)[:_LONGEST_NAME].rstrip("-") or "member"


def labels_for(names: Mapping[str, str], me: str) -> dict[str, str]:
    """A short, plain and distinct name for each id. Nobody gets the bot's, or a role's."""
    labels: dict[str, str] = {}
    taken = set(_NOT_FOR_MEMBERS)
    for person in sorted(names, key=lambda person: person != me):
        label = plain = plain_label(names[person])
        number = 1
        while label.casefold() in taken and person != me:
            number += 1
            label = f"{plain}{number}"
        taken.add(label.casefold())
        labels[person] = label
    return labels
