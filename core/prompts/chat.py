"""The interlocutor-aware prompt: the conversation, with who said what to whom.

A large model gets a transcript, with the evidence before it. A small one given a transcript carries
it on, so it gets the asker's lines as the user's, the bot's as the assistant's, and the others' as
asides. If not all of the conversation fits, `selection` chooses.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby

from core.prompts.escaping import escaped, quoted
from core.prompts.instructions import asked_to_remember, heading, notes, system_turn
from core.prompts.listings import listings_within
from core.prompts.pastes import Count, fits, reduced
from core.prompts.request import Briefing, Material, Request
from core.prompts.transcript import TURN_TOKENS, Transcript, size_of

__all__ = ["TURN_TOKENS", "Chat", "Prompt", "Prompter", "chat_for"]

Chat = Sequence[Mapping[str, str]]
"""Turns with a `role` and a `content`. The first is the system's, and holds no member's text."""
Prompter = Callable[[Request, int, Count], Chat]

_LEFT_OUT = " (some lines are left out)"
_QUESTION_SHARE, _CONVERSATION_SHARE = 0.7, 0.4
_LEAST_ROOM = 120
_RETRY_TEMPERATURE = 0.8


class Prompt(list[Mapping[str, str]]):
    """A chat that knows which turns of the request it shows, and whether it cut what was asked
    about.
    """

    def __init__(self, chat: Chat, turns_read: Iterable[int], read_in_part: bool = False) -> None:
        super().__init__(chat)
        self.turns_read, self.read_in_part = sorted(turns_read), read_in_part


def turns_read_in(chat: Chat) -> list[int] | None:
    return chat.turns_read if isinstance(chat, Prompt) else None


def is_read_in_part(chat: Chat) -> bool:
    return isinstance(chat, Prompt) and chat.read_in_part


def temperature_for(request: Request, usual: float) -> float:
    return max(usual, _RETRY_TEMPERATURE) if request.is_retry else usual


def chat_for(request: Request, budget: int, count: Count) -> Chat:
    """`budget` covers all of it: instructions, persona, question, evidence and conversation."""
    if request.yes_or_no:
        return _yes_or_no(request, budget, count)
    with_evidence = request.briefing and _with_evidence(request, request.briefing, budget, count)
    return with_evidence or _for_a_small_model(request, budget, count)


def _with_evidence(request: Request, briefing: Briefing, budget: int, count: Count) -> Chat | None:
    """The question comes first in the budget. None if the instructions leave no room for it."""
    transcript = Transcript(request, budget, count, briefing.turn_numbers)
    system = system_turn(request, budget, count, briefing.instructions)
    opening, title = heading(request, budget, is_large=True), "# The conversation"
    closing = "\n".join(filter(None, (notes(request, is_large=True), briefing.correction)))
    call = f"# The message that you now answer\n{transcript.label(request.focus)}:"
    fixed = (system["content"], opening, title + _LEFT_OUT, closing, call)
    room = budget - sum(count(part) + 2 for part in fixed) - 2 * TURN_TOKENS
    if room < _LEAST_ROOM:
        return None
    asked = _asked(request)
    shown = _shared_out(asked, int(_QUESTION_SHARE * room), count)
    room -= sum(count(text) + 2 for text in shown)
    for_evidence = min(briefing.evidence_tokens, int((1 - _CONVERSATION_SHARE) * room))
    for_talk = min(briefing.conversation_tokens, room - (for_evidence if briefing.rows else 0))
    lines = transcript.all_within(for_talk) or transcript.best_within(for_talk)
    talk = "\n".join(lines[index][1] for index in sorted(lines))
    title += _LEFT_OUT if len(lines) < len(transcript.ranked) else ""
    evidence = listings_within(
        briefing,
        min(briefing.evidence_tokens, room - count(talk)),
        count,
        {briefing.turn_numbers.get(index) for index in lines},
    )
    question, *materials = shown
    parts = (opening, evidence, talk and f"{title}\n{talk}", *materials, closing)
    text = "\n\n".join((*filter(None, parts), f"{call}\n{question}"))
    is_cut = shown != asked or request.parents.get(request.focus) in transcript.cut
    return Prompt([system, {"role": "user", "content": text}], lines, is_cut)


def _for_a_small_model(request: Request, budget: int, count: Count) -> Chat:
    transcript, system = Transcript(request, budget, count), system_turn(request, budget, count)
    opening = heading(request, budget)
    closing = "\n".join(filter(None, (asked_to_remember(request, budget), notes(request))))
    room = budget - sum(count(p) + 1 for p in (system["content"], opening, closing) if p)
    room -= 3 * TURN_TOKENS
    shown = asked = _asked(request)
    chosen = transcript.all_within(room - sum(size_of(text, room, count) for text in asked))
    if chosen is None:
        wanted = room if len(request.context) == 1 else int(_QUESTION_SHARE * room)
        shown = _shared_out(asked, wanted, count)
        chosen = transcript.best_within(room - sum(count(text) + 1 for text in shown))
    question, *materials = shown
    lines = [
        *([("user", opening)] if opening else []),
        *(chosen[index] for index in sorted(chosen)),
        *(("user", text) for text in (*materials, question, closing) if text),
    ]
    if lines[0][0] == "assistant":  # Many templates insist that the user begins.
        lines[0] = ("user", f"(you to me: {quoted(lines[0][1])})")
    turns = groupby(lines, key=lambda line: line[0])
    said = ({"role": role, "content": "\n".join(t for _, t in run)} for role, run in turns)
    parent_was_cut = request.parents.get(request.focus) in transcript.cut
    return Prompt([system, *said], chosen, shown != asked or parent_was_cut)


def _yes_or_no(request: Request, budget: int, count: Count) -> Chat:
    """It holds the asker's own words to the bot, and nobody else's."""
    own = [
        index
        for index, turn in enumerate(request.context[: request.focus + 1])
        if turn.speaker == request.addressee and request.speaker in turn.addressees
    ][-3:]
    said = "\n".join(quoted(reduced(request.context[n].text, budget // 5, count)) for n in own)
    system = "You check what a member has asked of a chat bot. Reply with just yes or no."
    user = f"The member's latest messages to the bot:\n{said}\n\n{request.yes_or_no}"
    return Prompt([{"role": "system", "content": system}, {"role": "user", "content": user}], own)


def _asked(request: Request) -> list[str]:
    """The question, and then its materials."""
    return [escaped(request.question).strip() or "Hello.", *map(_framed, request.materials)]


def _framed(material: Material) -> str:
    body = escaped(material.text).replace("\n", "\n    ")
    return f"The text of {quoted(material.name[:200])}:\n    {body}"


def _shared_out(asked: Sequence[str], tokens: int, count: Count) -> list[str]:
    """The question and then its materials. The short ones stay whole, and the rest share alike."""
    shown = list(asked)
    for done, place in enumerate(sorted(range(len(asked)), key=lambda n: len(asked[n]))):
        share = tokens // (len(asked) - done) - 1
        if place == 0:
            shown[0] = reduced(asked[0], share, count) or "Hello."
        elif not fits(asked[place], share, count):
            title, _, body = asked[place].partition("\n")
            rest = reduced(body, share - count(title) - 1, count, asked[0][:1000])
            shown[place] = f"{title}\n{rest}" if rest else ""
        tokens -= count(shown[place]) + 1
    return shown
