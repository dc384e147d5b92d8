"""From the network's chances to one consistent reading of a message."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from core.conversation.events import Message, Person
from core.listening.lines import Line
from core.listening.memory import Chances, Judged, Memory
from core.listening.purposes import Purpose, is_likely
from core.listening.reading import Heard, Reading

_NEGLIGIBLE = 1e-3
_ADDRESSEE_WEIGHT = 2.0
"""How much more a right addressee is worth than a right link."""
_STILL_TALKING = timedelta(minutes=5)


def take_in(memory: Memory, judged: Judged) -> Reading:
    """Make a reading of the message that comes next in that space, and remember it."""
    message, line = judged.message, judged.line
    if not message.author.is_bot:
        memory.language.note(line.text)
    reading = reading_of(message, line, memory.heard[::-1], judged.chances, memory)
    memory.keep(Heard.of(message, reading), judged)
    return reading


def reading_of(
    message: Message,
    line: Line,
    window: Sequence[Heard | None],
    chances: Chances,
    memory: Memory,
) -> Reading:
    """`window` is nearest first. Mentions and native replies override the network."""
    rows = zip(window, chances.links[1:], chances.slots, strict=False)
    earlier = [(heard, link, slot) for heard, link, slot in rows if heard]
    people = {slot: heard.author for heard, _, slot in reversed(earlier) if slot}
    links = {heard.id: link for heard, link, _ in earlier if link > _NEGLIGIBLE}

    for_whom: dict[Person | None, float] = defaultdict(float)
    if message.addressees:
        for_whom.update(dict.fromkeys(message.addressees, 1.0))
    else:
        for_whom.update({person: chances.addressees[slot] for slot, person in people.items()})
        for_whom[None] = chances.addressees[0]
        # To the network, somebody who has not spoken lately is the same as nobody.
        present = {person.id for person in people.values()}
        for heard, link, slot in earlier:
            if not slot and heard.addressee and heard.addressee.id not in present:
                moved = min(link * heard.confidence, for_whom[None])
                for_whom[heard.addressee] += moved
                for_whom[None] -= moved

    responders = {person: chances.responders[slot] for slot, person in people.items()}
    purposes, named = line.purposes, line.named
    # The network chooses among those who have spoken, and the bot answers to its name regardless.
    if (
        named
        and not message.addressees
        and (named not in responders or memory.names.is_self(named))
    ):
        calls = purposes[Purpose.CALLS]
        for_whom[None] += for_whom[named] * purposes[Purpose.TALKS_ABOUT]
        for_whom[named] *= 1 - purposes[Purpose.TALKS_ABOUT]
        for person in for_whom:
            for_whom[person] = (1 - calls) * for_whom[person] + calls * (person == named)
        responders[named] = max(responders.get(named, 0.0), calls * purposes[Purpose.WANTS_REPLY])

    def implied(parent: Heard | None) -> Person | None:
        if message.addressees:
            return message.addressees[0]
        if parent is None:
            return None
        return parent.addressee if parent.author == message.author else parent.author

    if message.reply_to:
        parent = next((heard for heard, _, _ in earlier if heard.id == message.reply_to), None)
        links = {message.reply_to: 1.0}
    else:
        # The link and the addressee must agree, so the pair likeliest to be right is taken.
        # Of one other person's messages, which all imply that person, only the likeliest can win.
        best: dict[object, tuple[Heard | None, float]] = {None: (None, chances.links[0])}
        for heard, link, slot in earlier:
            if link > best.get(key := slot or heard.id, (None, -1.0))[1]:
                best[key] = heard, link
        options = best.values()
        parent, _ = max(
            options, key=lambda option: option[1] + _ADDRESSEE_WEIGHT * for_whom[implied(option[0])]
        )
    addressee = implied(parent)
    if line.called and for_whom[line.called] > for_whom[addressee] and not message.reply_to:
        addressee = line.called
    if message.reply_to and parent and not message.addressees:
        for_whom = {None: 1 - parent.confidence} | {addressee: parent.confidence}

    conversation = parent.conversation if parent else message.reply_to or message.id
    return Reading(
        conversation=conversation,
        company=_company(message, conversation, [heard for heard, _, _ in earlier]),
        reply_to=message.reply_to or (parent.id if parent else None),
        addressee=addressee,
        confidence=for_whom[addressee],
        links=links,
        addressees={who: p for who, p in for_whom.items() if who and p > _NEGLIGIBLE},
        responders=responders,
        wants_reply=chances.wants_reply,
        purposes=purposes,
        vector=line.meaning,
        wording=line.text,
        hailed=line.called,
        spoken_of=(named,)
        if named and not line.called and is_likely(Purpose.TALKS_ABOUT, purposes)
        else (),
        in_english=memory.language.in_english,
        language=memory.language.language,
        is_trusted=memory.language.is_trusted,
    )


def _company(message: Message, conversation: str, window: Sequence[Heard]) -> frozenset[Person]:
    author, since = message.author.id, message.time - _STILL_TALKING
    found = {
        heard.author.id: heard.author
        for heard in reversed(window)
        if heard.conversation == conversation
        or (heard.addressee and heard.addressee.id == author and heard.time >= since)
    }
    found.pop(author, None)
    return frozenset(found.values())
