"""Whom a message explicitly addresses: by mention, by a leading name, or by native reply."""

import re
from collections.abc import Iterator, Reversible, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from core.conversation.events import Content, Message, Person
from core.conversation.roster import LONGEST_NAME, Roster, name_key
from core.text.markup import own_words

_BROADCASTS = frozenset({"everyone", "here", "channel", "all"})
# A Latin letter before the @ makes an e-mail address. Other scripts need no space there.
_AT = re.compile(r"(?<![0-9A-Za-zÀ-ɏ+\-\\@=%])(?<![0-9A-Za-z][._])@(?=\S)")
_MOST_MENTIONS = 20
_POSSESSIVE = re.compile(r"['’]s\b")
_OPENING = re.compile(r"\W*(?:\w+\W+)?")
_CLOSING = re.compile(r"\W*$")
_NAME_END = re.compile(r"(?<=\S)(?![0-9A-Za-zÀ-ɏ]|[-.|_]\w)(?:(?!\w)|(?<=[ -~])|(?<!\w))")
_HANDLE = re.compile(r"[^\W\d_][\w-]{0,38}(?<!-)(?![\w(-]|[./]\w)")
_JOINT = re.compile(
    r"(?: ?(?:(?P<comma>[,，、،])(?: and )?|(?P<colon>:(?![:/])|：)|[/+&])| and )\s*"
)
_MARK_AFTER_NAME = re.compile(r"\A(?:[,:，：、،]| [,:](?!\S))")
_REACH = LONGEST_NAME + 8


@dataclass(frozen=True, slots=True)
class Mention:
    """A person, and the span of text that names them."""

    person: Person
    start: int
    end: int


def address(message: Message, rosters: Sequence[Roster], target: Message | None = None) -> Message:
    """Return the message with its addressees: those it names, then the one it replies to.

    `target` is the message that it is a native reply to, if that is known.
    """
    if target:
        message = replace(message, reply_to_author=target.author)
    mentions = find_mentions(message.content, rosters)
    # "@bo's idea" is about Bo, not to him.
    people = [m.person for m in mentions if not _POSSESSIVE.match(message.text, m.end)]
    people += [p for p in message.content.tagged if all(p != m.person for m in mentions)]
    if message.reply_to_author:
        people.append(message.reply_to_author)
    others = tuple(dict.fromkeys(person for person in people if person != message.author))
    return message if others == message.addressees == () else replace(message, addressees=others)


def find_mentions(content: Content, rosters: Sequence[Roster]) -> list[Mention]:
    """Find each `@name` and leading `name:` in order. Earlier rosters win a shared name.

    People that the platform tagged win over all rosters, so a member who takes
    another's display name does not receive, or divert, that person's mentions.
    """
    text = own_words(content.text)
    if content.tagged:
        rosters = [Roster(content.tagged), *rosters]
    mentions = list(_leading_names(text, rosters))
    position = mentions[-1].end if mentions else 0
    for at in islice(_AT.finditer(text, position), _MOST_MENTIONS):
        if at.start() < position:
            continue
        mention = _after_at(text, at.end(), rosters) or _stranger(text, at.end(), position)
        if mention and name_key(text[mention.start : mention.end]) not in _BROADCASTS:
            mentions.append(replace(mention, start=at.start()))
            position = mention.end
    return mentions


def without_address(message: Message) -> str:
    """The text as a model should read it: less the names that open it, or else close it."""
    text = message.text
    if not message.addressees:
        return text.strip()
    named = [Roster(message.addressees)]
    mentions = [m for m in find_mentions(message.content, named) if m.person in message.addressees]
    start, end = 0, len(text)
    for mention in mentions:
        if text[start : mention.start].strip(" \n,:&/+") in ("", "and"):
            start = mention.end
    if start:  # Then a closing name is part of the sentence: "@chime who is @bo".
        return _MARK_AFTER_NAME.sub("", text[start:]).strip()
    for mention in reversed(mentions):
        if not text[mention.end : end].strip(" \n,"):
            end = mention.start
    return text[:end].strip()


def is_directed(message: Message) -> bool:
    """Whether it is a native reply or opens with a name. A name further on is not enough."""
    return bool(message.reply_to) or not message.text.lstrip().startswith(without_address(message))


def _leading_names(text: str, rosters: Sequence[Roster]) -> Iterator[Mention]:
    """Read `ann:`, `ann, bo:` or `ann and bo,`. A name counts once a mark follows the list."""
    position = len(text) - len(text.lstrip())
    unconfirmed: list[Mention] = []
    while True:
        joints = {j.start(): j for j in _JOINT.finditer(text, position, position + _REACH)}
        mention = _longest_name(text, position, joints, rosters)
        if mention is None:
            return
        unconfirmed.append(mention)
        joint = joints[mention.end]
        position = joint.end()
        if joint["comma"] or joint["colon"]:
            yield from unconfirmed
            unconfirmed.clear()
        if joint["colon"]:
            return


def _after_at(text: str, start: int, rosters: Sequence[Roster]) -> Mention | None:
    ends = [end.start() for end in _NAME_END.finditer(text, start + 1, start + _REACH)]
    return _longest_name(text, start, ends, rosters)


def _longest_name(
    text: str, start: int, ends: Reversible[int], rosters: Sequence[Roster]
) -> Mention | None:
    """A name may hold spaces and marks, so each place where it could end is tried."""
    for end in reversed(ends):
        for roster in rosters:
            if person := roster.find(text[start:end]):
                return Mention(person, start, end)
    return None


def _stranger(text: str, start: int, after: int) -> Mention | None:
    """The `@handle` of somebody who has not spoken here, if it opens or closes the text.

    `after` is where the last mention ended. In mid-sentence it is likelier code: "@property".
    """
    handle = _HANDLE.match(text, start)
    if handle and (_OPENING.fullmatch(text, after, start) or _CLOSING.match(text, handle.end())):
        return Mention(Person(handle[0], handle[0]), start, handle.end())
    return None
