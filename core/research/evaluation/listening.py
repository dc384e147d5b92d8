"""Who is talking to whom: the listener against human links, and against removed mentions."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from core.conversation.addressing import without_address
from core.conversation.events import Content, Message, Person
from core.conversation.roster import name_key
from core.listening.listener import Listener
from core.policy.simple_rules import ADDRESSEE_RULES, AddresseeRule
from core.research.corpus.logs import Log
from core.research.corpus.wanting import wanted_reply
from core.research.evaluation.heard import HeardLog, milliseconds_each
from core.research.evaluation.scores import Row, Table, calibration_error, overlap, percent
from core.text.masking import WORD

OURS = "Chimein"
_PASSES = 4


def link_table(key: str, name: str, logs: Sequence[HeardLog]) -> Table:
    """Kummerfeld's protocol also counts joins and quits, which both systems call openings."""
    right = {
        (number, line, parent)
        for number, heard in enumerate(logs)
        for line, parents in heard.log.links.items()
        for parent in parents
    }
    ours, previous = {}, {}
    for number, heard in enumerate(logs):
        ids = [message.id for message in heard.log.messages]
        before = dict(zip(ids[1:], ids, strict=False))
        for message, reading in heard.linked:
            ours[number, message.id] = reading.reply_to or message.id
            previous[number, message.id] = before.get(message.id, message.id)
    rows = []
    for system, parents in {"previous message": previous, OURS: ours}.items():
        everything = {(log, line, parents.get((log, line), line)) for log, line, _ in right}
        chat, chat_right = ({link for link in s if link[:2] in ours} for s in (everything, right))
        chat_f1 = overlap(chat, chat_right)["f1"]
        rows.append({"system": system, **overlap(everything, right), "f1_chat_lines": chat_f1})
    return Table(key, f"Reply links, {name}", rows)


def addressee_table(key: str, name: str, logs: Sequence[HeardLog]) -> Table:
    def unnamed(guesses: Sequence[Sequence[Person | None]]) -> set[tuple[int, str, Person]]:
        return {
            (number, message.id, person)
            for number, heard in enumerate(logs)
            for message, person in zip(heard.log.messages, guesses[number], strict=True)
            if person and message.id in heard.log.links and not message.addressees
        }

    answers = [(heard.log.linked_addressees(), heard.log.messages) for heard in logs]
    right = unnamed([[found.get(m.id) for m in messages] for found, messages in answers])
    passing = {(n, message.id) for n, heard in enumerate(logs) for message in _naming(heard.log)}

    def row(system: str, guesses: Sequence[Sequence[Person | None]], each: float) -> Row:
        found = unnamed(guesses)
        plain = overlap(*({g for g in guess if g[:2] not in passing} for guess in (found, right)))
        scores = {**overlap(found, right), "f1_no_name_in_passing": plain["f1"]}
        return {"system": system, **scores, "ms": round(each, 3)}

    rows = []
    for system, rule in ADDRESSEE_RULES.items():
        started = time.perf_counter()
        guesses = [rule(heard.log.messages) for heard in logs]
        rows.append(
            row(system, guesses, 1000 * (time.perf_counter() - started) / sum(map(len, guesses)))
        )
    ours = [[reading.addressee for reading in heard.readings] for heard in logs]
    rows.append(row(OURS, ours, milliseconds_each(logs)))
    return Table(key, f"The addressee of messages that name nobody, {name}", rows)


def calibration_table(logs: Sequence[HeardLog]) -> Table:
    claims: dict[str, list[tuple[float, bool]]] = {
        "reply link": [],
        "unnamed addressee": [],
        "wants a reply, lines with no question mark": [],
        "who replies next": [],
    }
    link, addressee, wants, responder = claims.values()
    for heard in logs:
        addressees, replies = heard.log.linked_addressees(), heard.log.linked_replies()
        wordings = {message.id: reading.wording for message, reading in heard.linked}
        for message, reading in heard.linked:
            parent = reading.reply_to or message.id
            chance = reading.links.get(parent, 1 - sum(reading.links.values()))
            link.append((max(chance, 0), parent in heard.log.links[message.id]))
            if not message.addressees:
                addressee.append((reading.confidence, reading.addressee == addressees[message.id]))
            said = [wordings[reply.id] for reply in replies[message.id]]
            wanted = wanted_reply(
                reading.wording, said, opens=message.id in heard.log.links[message.id]
            )
            if wanted is not None and "?" not in reading.wording:  # With one, it is always yes.
                wants.append((reading.wants_reply, wanted))
            if reading.responders:
                person, chance = max(reading.responders.items(), key=lambda item: item[1])
                responder.append((chance, any(r.author == person for r in replies[message.id])))
    rows = [{"chance_of": name, "error": calibration_error(c)} for name, c in claims.items()]
    return Table("calibration", "Expected calibration error, in points", rows)


def slow_room_table(rooms: Sequence[Log], listener: Listener, advance: Callable[[], None]) -> Table:
    """Mentions are removed one in four at a time, which leaves most of the others as evidence,
    and then all at once, as in a room where nobody uses names. "Nobody" is a wrong answer.
    """
    hits, total = _hits(rooms, listener, advance, with_all_removed=True)
    table: list[Row] = [
        {"system": name, "accuracy": percent(some, total), "with_no_names": percent(every, total)}
        for name, (some, every) in hits.items()
    ]
    title = f"Removed mentions in {len(rooms)} held-out rooms ({total:,} messages)"
    return Table("slow_rooms", title, table)


def language_table(rooms: Sequence[Log], listener: Listener, advance: Callable[[], None]) -> Table:
    """Mentions are removed one in four at a time."""
    rows: list[Row] = []
    for room in sorted(rooms, key=lambda room: room.language):
        hits, total = _hits([room], listener, advance, with_all_removed=False)
        last, ours = (percent(hits[name][0], total) for name in ("last speaker", OURS))
        found = {"mentions": total, "last_speaker": last, "accuracy": ours}
        rows.append({"language": room.language, **found, "gain": round(ours - last, 1)})
    return Table("languages", "Removed mentions in other languages, on held-out days", rows)


def _hits(
    rooms: Sequence[Log], listener: Listener, advance: Callable[[], None], with_all_removed: bool
) -> tuple[dict[str, list[int]], int]:
    listener = listener.afresh(keep_vectors=True)
    systems: dict[str, AddresseeRule] = {
        **ADDRESSEE_RULES,
        OURS: lambda said: [reading.addressee for reading in listener.afresh().hear(said)],
    }
    hits = {name: [0, 0] for name in systems}
    total = 0
    for room in rooms:
        stripped = _stripped(room.messages)
        total += len(stripped)
        passes = [(0, list(stripped)[n::_PASSES]) for n in range(_PASSES)]
        for column, rows in passes + [(1, list(stripped))] * with_all_removed:
            said = list(room.messages)
            for row in rows:
                said[row] = stripped[row]
            for name, system in systems.items():
                found = system(said) if rows else []
                hits[name][column] += sum(found[r] in room.messages[r].addressees for r in rows)
        advance()
    return hits, total


def _naming(log: Log) -> list[Message]:
    """Messages with a speaker's nickname anywhere in them. The simple rules cannot use those."""
    names = {name_key(message.author.name) for message in log.messages}
    return [m for m in log.messages if names.intersection(WORD.findall(m.text.casefold()))]


def _stripped(messages: Sequence[Message]) -> dict[int, Message]:
    """By row: each message that names one earlier speaker, with no trace of the name left."""
    seen: set[Person] = set()
    stripped = {}
    for row, message in enumerate(messages):
        if len(message.addressees) == 1 and not (message.author.is_bot or message.reply_to):
            person, text = message.addressees[0], without_address(message)
            if person in seen and text and person.name.casefold() not in text.casefold():
                stripped[row] = replace(message, content=Content(text), addressees=())
        seen.add(message.author)
    return stripped
