"""`why`, `wrong` and `hush`"""

from datetime import timedelta

from bot.commands.call import NOT_FOUND, Call
from bot.commands.spec import Command, Parameter, Refusal
from bot.commands.values import counted, when
from core.conversation.events import Message
from core.evidence import Kind
from core.policy.decisions import Decision
from core.policy.explaining import explained
from core.policy.rules import Mode
from core.sources.verdicts import Verdict
from core.text.excerpts import excerpt, plain_name

_THREAD_HUSH = timedelta(days=1)


async def _why(call: Call, message: str | None = None) -> str:
    if message is None and call.target is None and (await call.rules()).mode is Mode.OFF:
        return "I am off here, so I read nothing and say nothing."
    if (decision := await _decision(call, message)) is None:
        return (
            "I have no record of that. It came before me, was erased or has expired, or I do "
            "not read its author."
        )
    about = decision.message
    if not await call.can_see(about):
        raise Refusal(NOT_FOUND)
    lines = [
        f"On {excerpt(about.text, 80)} by {plain_name(about.author.name)}:",
        explained(decision),
    ]
    if drew_on := [each for part in await evidence_of(call, about) for each in part]:
        lines.append(f"I drew on {', and '.join(drew_on)}.")
    if decision.draft:
        lines.append(f"I would have said: {excerpt(decision.draft, 400)}")
    return "\n".join(lines)


async def evidence_of(call: Call, asked: Message) -> tuple[list[str], list[str]]:
    """In words: the rest, and the tool calls. A source that the caller cannot read is not named."""
    recorded = await call.store.evidence.of(asked.space, asked.id)
    tools = [excerpt(piece.label) for piece in recorded if piece.kind is Kind.TOOL]
    pieces = [piece for piece in recorded if piece.kind is not Kind.TOOL]
    earlier = sum(p.kind is Kind.LINE and p.message_id != asked.id for p in pieces)
    parts = [counted(earlier, "other message") + " here"] if earlier else []
    for kind, noun in ((Kind.PAST, "earlier message"), (Kind.NOTE, "note")):
        count = sum(piece.kind is kind for piece in pieces)
        parts += [counted(count, noun)] * bool(count)
    for piece in (
        p for p in pieces if p.kind not in (Kind.LINE, Kind.QUESTION, Kind.PAST, Kind.NOTE)
    ):
        if piece.label:
            parts.append(excerpt(piece.label))
        elif piece.space and await call.can_read(piece.space.channel):
            parts.append(await call.link(piece.space, piece.message_id, "a message"))
        else:
            parts.append("a saved answer")
    return list(dict.fromkeys(parts)), list(dict.fromkeys(tools))


async def _decision(call: Call, reference: str | None) -> Decision | None:
    """For a reply of the bot's, the decision is about the message that it answered."""
    if (key := await call.locate(reference)) is None:
        return await call.store.decisions.latest(call.space)
    reply = await call.store.posts.reply_holding(*key)
    return await call.store.decisions.about(key[0], reply[0].answers_id if reply else key[1])


async def _wrong(call: Call, message: str | None = None) -> str:
    if (key := await call.locate(message)) is None:
        latest = await call.store.posts.since(call.space, call.now - timedelta(days=1))
        key = (call.space, latest[0].id if latest else "")
    match await call.pipeline.feedback.mark(*key, call.caller, False, await call.desk.is_admin()):
        case None:
            raise Refusal("That is no answer of mine. Give a link to one.")
        case Verdict.BARRED:
            await call.audit("marked an answer wrong", key[0].channel)
            return "I will not give that answer to that question again, until its source changes."
        case Verdict.WRONG:
            return "Thank you. The question is open again."
    return "It stays as it is, since others have marked it helpful."


async def _hush(call: Call) -> str:
    space = call.space
    if call.target and not space.thread:
        space = space.thread_from(call.target.id) if call.desk.replies_in_threads else space
    lasts = _THREAD_HUSH if space.thread else timedelta(minutes=(await call.rules()).hush_minutes)
    await call.store.replies.hush(space, until := call.now + lasts)
    place = "thread" if space.thread else "channel"
    return f"Until {when(until)} I'll speak in this {place} only when somebody mentions me."


COMMANDS = [
    Command(
        "why",
        "Why the bot spoke, or stayed silent",
        _why,
        [Parameter("message", "A link to a message. The default is the latest here")],
        for_admins=False,
        in_menu="Explain why",
    ),
    Command(
        "wrong",
        "Mark one of the bot's answers as wrong",
        _wrong,
        [Parameter("message", "A link to it. The default is the latest here")],
        for_admins=False,
        in_menu="Mark as wrong",
    ),
    Command(
        "hush",
        "Keep the bot out of this thread or channel a while",
        _hush,
        for_admins=False,
        in_menu="Hush here",
    ),
]
