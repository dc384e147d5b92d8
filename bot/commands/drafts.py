"""The commands on drafts. The buttons in the staff channel and in the console run these."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from bot.commands.call import Call
from bot.commands.spec import (
    LONGEST_IN_A_FORM,
    ROOT,
    Command,
    Form,
    Kind,
    Parameter,
    Refusal,
    Response,
    UsageError,
)
from bot.commands.values import counted, when, whole_number
from bot.reply.reviews import LAPSED, NotPosted
from core.conversation.addressing import without_address
from core.conversation.events import Message
from core.sources.reviews import Choice, Review, edited
from core.text.excerpts import excerpt, plain_name
from core.text.secrets import without_secrets

_LISTED, _LOOKED_AT = 10, 200


async def waiting_drafts(call: Call) -> list[tuple[Review, Message]]:
    """Each with its question, latest first, as far as the caller can read them."""
    reviews = await call.store.reviews.waiting(call.server, call.now, _LOOKED_AT)
    found = await call.stored([(review.space, review.question_id) for review in reviews])
    pairs = ((review, found.get((review.space.channel, review.question_id))) for review in reviews)
    return [(review, question) for review, question in pairs if question and review.choices]


async def _list(call: Call) -> str:
    if not (drafts := await waiting_drafts(call)):
        return "No drafts are waiting. I make them in channels whose mode is `help`."
    lines = [f"**{counted(len(drafts), 'draft')}**. `/{ROOT} answers show-draft NUMBER` shows one."]
    for review, question in drafts[:_LISTED]:
        link = await call.link(question.space, question.id, when(question.time))
        lines.append(f"**{review.number}** {link}: {excerpt(without_address(question))}")
    return "\n".join(lines)


async def _show(call: Call, number: str) -> str:
    review, question = await _numbered(call, number)
    if not any(choices := await call.pipeline.reviews.standing(review, question)):
        raise Refusal(LAPSED)
    lines = [f"{plain_name(question.author.name)}: {excerpt(without_address(question), 300)}"]
    for place, choice in enumerate(choices, 1):
        if choice:
            lines += [
                "",
                f"`/{ROOT} answers post-draft {review.number} {place}` posts this:",
                choice.text,
            ]
    return "\n".join(lines)


async def _pick(call: Call, number: str, result: str) -> str:
    review, question = await _numbered(call, number)
    _choice_of(review, result)
    with _as_refusals():
        await call.pipeline.reviews.show_another(review, question, whole_number(result))
    await call.audit("chose another result for a draft", question.space.channel)
    return f"The staff channel now shows result {whole_number(result)}."


async def _post(call: Call, number: str, result: str = "1") -> str:
    review, question = await _numbered(call, number)
    return await _posted(call, review, question, _choice_of(review, result), "posted")


async def _edit(call: Call, number: str, text: str = "", result: str = "1") -> Response | str:
    review, question = await _numbered(call, number)
    if not text:
        draft = _choice_of(review, result).text[:LONGEST_IN_A_FORM]
        form = Form("Edit and post", draft, "answers edit-draft", {"number": str(review.number)})
        how = (
            f"`/{ROOT} answers edit-draft {review.number} YOUR WORDS` posts them in place of this:"
        )
        return Response(f"{how}\n{draft}", form=form)
    if len(text) > LONGEST_IN_A_FORM:
        raise Refusal(f"An answer may hold {LONGEST_IN_A_FORM:,} characters; shorten it.")
    own = await asyncio.to_thread(edited, review.choices, without_secrets(text))
    return await _posted(call, review, question, own, "wrote")


async def _dismiss(call: Call, number: str) -> str:
    review, question = await _numbered(call, number)
    with _as_refusals():
        await call.pipeline.reviews.dismiss(review)
    await call.audit("dismissed a question", question.space.channel)
    return "Dismissed. I will not answer it, and it is no longer listed as open."


async def _posted(call: Call, review: Review, question: Message, choice: Choice, how: str) -> str:
    with _as_refusals():
        await call.pipeline.reviews.post(review, question, choice, call.caller)
    await call.audit(f"{how} an answer to a question", question.space.channel)
    saved = " The next one to ask that there gets it too." * bool(choice.to_save)
    return f"Posted in {await call.name_of(question.space.channel)}.{saved}"


async def _numbered(call: Call, number: str) -> tuple[Review, Message]:
    """One that is hidden from the caller reads as one that is gone."""
    review = await call.store.reviews.numbered(call.server, whole_number(number))
    found = await call.stored([(review.space, review.question_id)]) if review else {}
    if not (review and found):
        raise Refusal(LAPSED)
    return review, next(iter(found.values()))


def _choice_of(review: Review, result: str) -> Choice:
    if not review.choices:
        raise Refusal(LAPSED)
    if not 0 < (place := whole_number(result)) <= len(review.choices):
        raise UsageError(f"That draft has {counted(len(review.choices), 'result')}.")
    return review.choices[place - 1]


@contextmanager
def _as_refusals() -> Iterator[None]:
    try:
        yield
    except NotPosted as error:
        raise Refusal(str(error)) from None


_NUMBER = Parameter("number", "The draft's number", required=True)
_RESULT = Parameter("result", "Which of its results. The default is 1")
_TEXT = Parameter("text", "What to post in its place", Kind.TEXT)

_command = partial(Command, for_staff=True)

COMMANDS = [
    _command("answers drafts", "List the drafts that wait for staff", _list),
    _command("answers show-draft", "Read a draft, and the other results", _show, [_NUMBER]),
    _command("answers post-draft", "Post a draft, and save it", _post, [_NUMBER, _RESULT]),
    _command(
        "answers edit-draft", "Post your own words for a draft", _edit, [_NUMBER, _TEXT, _RESULT]
    ),
    _command(
        "answers pick-draft",
        "Show another result in the staff channel",
        _pick,
        [_NUMBER, Parameter("result", "Which", required=True)],
    ),
    _command("answers dismiss-draft", "Drop a draft and its question", _dismiss, [_NUMBER]),
]
