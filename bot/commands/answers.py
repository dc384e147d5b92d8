"""`answers ...`"""

import json
from dataclasses import replace

from bot.commands.call import NOT_FOUND, Call
from bot.commands.spec import Command, Kind, Parameter, Refusal, Response, UsageError
from bot.commands.values import counted, whole_number
from core.conversation.events import Message, Visibility
from core.evidence import Post
from core.policy.rules import Mode
from core.sources.answers import LEARNT, Answer, Standing, answer_from
from core.text.excerpts import excerpt, plain_name
from core.text.secrets import without_secrets

_PAGE = 8


async def _save(
    call: Call, question: str = "", answer: str = "", message: str | None = None
) -> str:
    if message is None and not answer and " " not in question and call.desk.message_key(question):
        question, message = "", question  # Typed as "answers save LINK".
    question, answer = without_secrets(question)[:400], without_secrets(answer)
    if key := await call.locate(message):
        stored = await call.store.contexts.find(*key) or call.target
        if stored is None or not await call.can_see(stored):
            raise Refusal(f"{NOT_FOUND} If it is old, choose Save as answer in its menu.")
        saved = await _from_message(call, stored)
        saved = replace(saved, question=question or saved.question)
        is_faq = key[0].channel in await call.rulebook.faq_channels(call.server)
        reach = "anywhere on this server" if is_faq else f"in {await call.name_of(key[0].channel)}"
    elif question and answer:
        post = Post(call.space.parent, "", call.caller, call.now)
        saved, reach = (
            Answer(Standing.APPROVED, post, answer, question),
            "anywhere on this server",
        )
    else:
        raise UsageError("Give a question and its answer, or a link to a message.")
    number = await call.store.answers.put(saved)
    await call.audit(f"saved answer {number}", saved.post.space.channel if saved.post.id else "")
    asked = f" to {excerpt(saved.question)}" if saved.question else ""
    return f"Saved as answer {number}{asked}. I may use it {reach}."


async def _from_message(call: Call, message: Message) -> Answer:
    if message.visibility is Visibility.DM or message.in_private_thread:
        raise Refusal("DMs and private threads add no knowledge. Type the answer in instead.")
    rules = await call.rules_at(message.space, message.visibility)
    if rules.mode is Mode.OFF:
        raise Refusal("I am off in that channel and keep nothing from it. Turn me on there first.")
    if not (kept := await call.store.members.admitted([message])):
        raise Refusal("I may not keep that message: its author opted out or is ignored.")
    async with call.services.shared.channel_locks[message.space.parent]:
        asked = await call.pipeline.chat_sources.question_for(kept[0], rules)
    answer = answer_from(kept[0], Standing.APPROVED, asked)
    if not answer.text:
        raise Refusal("That message has no text to save.")
    if asked:
        await call.pipeline.open_questions.close(asked.space, [asked.id])
    return answer


async def _approve(call: Call, number: str) -> str:
    answer = await _numbered(call, number)
    await call.store.answers.approve(call.server, answer.number)
    await call.audit(f"approved answer {answer.number}", _channel_of(answer))
    return f"Approved answer {answer.number}: {excerpt(answer.text, 1500)}"


async def _drop(call: Call, number: str) -> str:
    answer = await _numbered(call, number)
    await call.store.answers.drop(call.server, [answer.number])
    await call.audit(f"dropped answer {answer.number}", _channel_of(answer))
    return f"Dropped answer {answer.number}: {excerpt(answer.text)}"


async def _list(call: Call, page: str = "1") -> str:
    found = sorted(
        await readable_answers(call),
        key=lambda a: (a.standing is not Standing.SUGGESTED, -a.number),
    )
    if not found:
        return "There are no answers yet. `/chimein answers save` adds one."
    pages = -(-len(found) // _PAGE)
    number = min(max(whole_number(page), 1), pages)
    lines = [
        f"**{counted(len(found), 'answer')}**, page {number} of {pages}. Suggestions come first."
    ]
    for answer in found[(number - 1) * _PAGE :][:_PAGE]:
        post = answer.post
        author = plain_name(post.author.name)
        origin = await call.link(post.space, post.id, author) if post.id else f"typed by {author}"
        # Whoever approves it must know if there is more than is shown.
        cut = " (cut short here: read it all before approving)" * (
            len(answer.text) > 300 and answer.standing is Standing.SUGGESTED
        )
        lines.append(
            f"**{answer.number}** {answer.standing}, {origin}: {excerpt(answer.question, 80)} → "
            f"{excerpt(answer.text, 300)}{cut}"
        )
    return "\n".join(lines)


async def _export(call: Call) -> Response:
    rows = [
        {
            "number": a.number,
            "standing": a.standing,
            "question": a.question,
            "answer": a.text,
            "author": a.post.author.name,
            "time": a.post.time.isoformat(),
            "link": call.outlet.link_to(a.post.space, a.post.id) if a.post.id else None,
        }
        for a in await readable_answers(call)
    ]
    await call.audit(f"exported {counted(len(rows), 'answer')}")
    data = json.dumps(rows, indent=2, ensure_ascii=False).encode(errors="replace")
    return Response(f"Exported {counted(len(rows), 'answer')}.", ("answers.json", data))


async def readable_answers(call: Call) -> list[Answer]:
    learnt = [a for a in await call.store.answers.of(call.server) if a.standing in LEARNT]
    return [a for a in learnt if not a.post.id or await call.can_read(a.post.space.channel)]


async def _numbered(call: Call, number: str) -> Answer:
    wanted = whole_number(number)
    if answer := next((a for a in await readable_answers(call) if a.number == wanted), None):
        return answer
    raise Refusal(f"There is no answer {wanted}. `/chimein answers list` shows the numbers.")


def _channel_of(answer: Answer) -> str:
    return answer.post.space.channel if answer.post.id else ""


_NUMBER = Parameter("number", "Its number in the list", required=True)

COMMANDS = [
    Command(
        "answers save",
        "Save an answer, or a message, as a source",
        _save,
        [
            Parameter("question", "What people ask", Kind.TEXT),
            Parameter("answer", "What the bot should tell them", Kind.TEXT),
            Parameter("message", "A link to a message to save, in place of an answer"),
        ],
        in_menu="Save as answer",
    ),
    Command("answers approve", "Make a suggested answer a source", _approve, [_NUMBER]),
    Command(
        "answers list",
        "List suggested, trusted and saved answers",
        _list,
        [Parameter("page", "From 1")],
    ),
    Command("answers export", "Get all the answers as a JSON file", _export),
    Command("answers drop", "Remove an answer", _drop, [_NUMBER]),
]
