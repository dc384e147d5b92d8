"""Making a `Request` from a burst of messages and the conversation around it."""

import mimetypes
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from core.conversation.context import Context
from core.conversation.events import Message, Person, Visibility
from core.conversation.turns import Turn, turn_of
from core.evidence import Destination, Evidence, Post, may_see
from core.listening.reading import Heard
from core.prompts.request import Request

_LIKELY = 0.5
_STILL_TALKING = 10
"""In turns."""
_IMAGE_ENDINGS = (".webp", ".heic", ".avif")
"""Those that some systems' tables of file types lack."""


def request_for(
    fragments: Sequence[Message],
    context: Context,
    me: Person,
    heard: Sequence[Heard] = (),
    persona: str = "",
    may_use: Callable[[Message], bool] = lambda message: True,
) -> Request:
    """The fragments become one turn, which is there even if they have left the context.

    `heard` is what the listener made of the context: links and addressees that nobody stated.
    """
    last = fragments[-1]
    ids = {fragment.id for fragment in fragments}
    here = Destination(last.space, last.visibility)
    lines = {m.id: Evidence.of(m) for m in (*context.messages, *fragments)}
    messages = [
        m
        for m in context.messages
        if m.id in ids or (may_see(here, lines[m.id].audience) and may_use(m))
    ]
    others = [message for message in messages if message.id not in ids]
    end = next((index for index, message in enumerate(messages) if message.id == last.id), 0)
    focus = sum(message.id not in ids for message in messages[:end])
    # Where the listener is not trusted, its guesses would bring in others' talk.
    guesses = {guess.id: guess for guess in heard if guess.is_trusted}

    pieces = [turn_of(fragment) for fragment in fragments]
    addressees = dict.fromkeys(
        (me.id, *(person for piece in pieces for person in piece.addressees))
    )
    text = " ".join(piece.text for piece in pieces if piece.text)
    turns = [_turn(message, guesses.get(message.id), me) for message in others]
    turns.insert(focus, Turn(last.author.id, tuple(addressees), text))
    groups = [*([m] for m in others[:focus]), fragments, *([m] for m in others[focus:])]
    evidence = [tuple(lines[m.id] for m in group) for group in groups]
    if titled := next((m for m in reversed(messages) if m.title), None):
        turns[0] = replace(turns[0], text=f"{titled.title}\n{turns[0].text}".strip())
        evidence[0] += (lines[titled.id],)
    parents = _parents(groups, guesses)
    if not any(m.reply_to for m in fragments) and focus in parents:
        parents[focus] = _own_exchange(turns, parents[focus], focus, me)
    pointed_at = groups[parents[focus]] if focus in parents else []
    shown = [*fragments, *(m for m in pointed_at if _is_pointed_at(m, fragments))]
    people = [p for message in (*others, *fragments) for p in (*message.addressees, message.author)]
    guessed = [guess.addressee for guess in heard if guess.addressee]
    return Request(
        context=turns,
        speaker=me.id,
        addressee=last.author.id,
        focus=focus,
        names={person.id: person.name for person in (*guessed, *people, me)},
        seed=zlib.crc32(f"{last.space.channel}/{last.id}/{text}".encode(errors="replace")),
        parents=parents,
        is_a_reply=any(m.reply_to for m in fragments),
        persona=persona,
        evidence=evidence,
        closeness=_closeness(groups, focus, guesses),
        has_image=any(is_image(name) for m in shown for name in m.content.attachments),
    )


def messages_in_question(
    request: Request, fragments: Sequence[Message], context: Context
) -> list[Message]:
    """The fragments, and the earlier message that they point at, if there is one."""
    parent = request.parents.get(request.focus)
    origin = request.evidence[parent][0].origin if parent is not None else None
    earlier = context.get(origin.id) if isinstance(origin, Post) else None
    is_meant = (
        earlier and earlier.author.id != request.speaker and _is_pointed_at(earlier, fragments)
    )
    return [*fragments, *([earlier] if earlier and is_meant else [])]


def _turn(message: Message, guess: Heard | None, me: Person) -> Turn:
    turn = turn_of(message)
    if turn.addressees:
        return turn
    if message.visibility is Visibility.DM and message.author != me:
        return replace(turn, addressees=(me.id,))
    if guess and guess.addressee and guess.confidence >= _LIKELY:
        return replace(turn, addressees=(guess.addressee.id,))
    return turn


def _parents(groups: Sequence[Sequence[Message]], guesses: Mapping[str, Heard]) -> dict[int, int]:
    """A native reply settles a link. In a DM, each message follows the one before it."""
    places = {message.id: index for index, group in enumerate(groups) for message in group}
    parents = {}
    for index, group in enumerate(groups):
        named = [m.reply_to for m in group] + [
            guesses[m.id].reply_to for m in group if m.id in guesses
        ]
        earlier = [places[id] for id in named if id and places.get(id, index) < index]
        if index and group[0].visibility is Visibility.DM:
            earlier.append(index - 1)
        elif index and group[0].space.thread:
            earlier.append(0)
        if earlier:
            parents[index] = earlier[0]
    return parents


def _closeness(
    groups: Sequence[Sequence[Message]], focus: int, guesses: Mapping[str, Heard]
) -> dict[int, float]:
    vectors = [[guesses[m.id].vector for m in group if m.id in guesses] for group in groups]
    asked = [vector for vector in vectors[focus] if vector is not None]
    return {
        index: max(float(own[0] @ vector) for vector in asked)
        for index, own in enumerate(vectors)
        if asked and own and own[0] is not None
    }


def _own_exchange(turns: Sequence[Turn], guessed: int, focus: int, me: Person) -> int:
    """The listener leans to the bot's latest line. If that was to another, theirs is likelier."""
    asker = turns[focus].speaker
    if turns[guessed].speaker != me.id or asker in turns[guessed].addressees:
        return guessed
    recent = reversed(range(max(focus - _STILL_TALKING, 0), guessed))
    theirs = (i for i in recent if turns[i].speaker == me.id and asker in turns[i].addressees)
    return next(theirs, guessed)


def _is_pointed_at(parent: Message, fragments: Sequence[Message]) -> bool:
    """A guessed link to somebody else's picture is too little to go on."""
    return any(parent.id == m.reply_to or parent.author == m.author for m in fragments)


def is_image(file_name: str) -> bool:
    kind, _ = mimetypes.guess_type(file_name)
    return (kind or "").startswith("image/") or file_name.lower().endswith(_IMAGE_ENDINGS)
