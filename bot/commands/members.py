"""`privacy` and `me ...`"""

import json

from bot.commands.call import Call
from bot.commands.notes import notes_of
from bot.commands.spec import Command, Response
from bot.commands.values import counted
from bot.runtime.erasure import forget_person
from bot.settings import Settings
from core.conversation.events import Visibility
from core.policy.rules import Mode, Recall, Rules


async def _privacy(call: Call) -> str:
    rules = await call.rules()
    status = await call.store.members.status(call.server, call.caller.id)
    is_sent = (await call.abilities()).leaves_host
    extras = abilities_turned_on(call.settings, rules)
    only_there = "" if rules.read_links else ", and nothing is sent elsewhere"
    return "\n".join(
        (
            "I am off here, and read nothing. Anything from before that expires as usual."
            if rules.mode is Mode.OFF
            else (
                f"I keep what is said here for {counted(rules.retention_days, 'day')}, encrypted, "
                "on the operator's own machine."
            ),
            "Pins, FAQ posts and answers that an admin saves are kept for as long as they stand, "
            "and so are the notes that you ask me to keep.",
            "To write a reply, I send its conversation to a model server that the operator chose."
            if is_sent
            else f"Replies here are written on that machine{only_there}.",
            *extras,
            "Nothing is trained on, no profile of you is kept, and pasted secrets are removed.",
            "You have opted out. `/chimein me optin` undoes that."
            if status.opted_out
            else (
                "`/chimein me optout` stops me reading you, `me mydata` shows what I hold, and `me "
                "forgetme` erases it."
            ),
        )
    )


def abilities_turned_on(settings: Settings, rules: Rules) -> list[str]:
    """A sentence for each thing that the bot does only if the operator has asked for it."""
    sentences = {
        "I may quote here from other channels that everybody here can read.": rules.recall
        is Recall.SERVER,
        "I read the files attached to a question, and keep none.": rules.read_files,
        "I read the images attached to a question, and keep none.": rules.read_images,
        "I open the links in a question, so their sites see a visit.": rules.read_links,
        "Where the operator allows it, I pass parts of a request to tools.": bool(settings.tools),
    }
    return [sentence for sentence, is_on in sentences.items() if is_on]


async def _opt_out(call: Call) -> str:
    for server in call.own_servers:
        await call.store.members.change(server, call.caller.id, opted_out=True)
    return (
        f"I no longer read or answer you. {await _erase(call)} "
        "`/chimein me optin` lets me read you again."
    )


async def _opt_in(call: Call) -> str:
    for server in call.own_servers:
        if (await call.store.members.status(server, call.caller.id)).opted_out:
            # What they wrote meanwhile must not come in later, with a channel's history.
            changes = {"opted_out": False, "forgotten_at": call.now}
            await call.store.members.change(server, call.caller.id, **changes)
    return f"From now on I read and answer you {_reach(call)}."


async def _forget(call: Call) -> str:
    erased = await _erase(call)
    if (await call.store.members.status(call.server, call.caller.id)).opted_out:
        return erased
    return f"{erased} I will read what you write next, unless you use `/chimein me optout`."


async def _my_data(call: Call) -> Response:
    held = [
        m
        for server in call.own_servers
        for m in await call.store.messages.by(server, call.caller.id)
    ]
    # They may have lost a channel since. A DM with the bot is always theirs.
    shown = [
        m for m in held if m.visibility is Visibility.DM or await call.can_read(m.space.channel)
    ]
    answers = await call.store.answers.of(call.server)
    theirs = [a for a in answers if call.caller.id in (a.post.author.id, a.asker_id)]
    status = await call.store.members.status(call.server, call.caller.id)
    data = {
        "id": call.caller.id,
        "opted_out": status.opted_out,
        "time_zone": status.time_zone,
        "messages": [
            {
                "time": m.time.isoformat(),
                "channel": m.space.channel,
                "id": m.id,
                "text": m.content.full_text,
            }
            for m in shown
        ],
        "notes": [
            {"time": n.message.time.isoformat(), "text": n.message.text}
            | {"due": n.due_at and n.due_at.isoformat()}
            for n in await notes_of(call)
        ],
        "answers": [
            {"standing": a.standing, "question": a.question, "answer": a.text}
            for a in theirs
            if not a.post.id or await call.can_read(a.post.space.channel)
        ],
    }
    hidden = " Those in channels that you can no longer read are left out." * (
        len(shown) < len(held)
    )
    text = (
        f"I hold {counted(len(held), 'message')} of yours {_reach(call)}, and "
        f"{counted(len(theirs), 'answer')} with your words.{hidden}"
    )
    content = json.dumps(data, indent=2, ensure_ascii=False).encode(errors="replace")
    return Response(text, ("my-data.json", content) if held or theirs or data["notes"] else None)


async def _erase(call: Call) -> str:
    counts = [
        await forget_person(call.services, s, call.caller.id, call.now) for s in call.own_servers
    ]
    for server in call.own_servers:
        await call.pipeline.quotations.delete_withdrawn(server)
    erased = f"I erased {counted(sum(counts), 'message')} by you or to you {_reach(call)}"
    if call.visibility is Visibility.DM and not call.server.server:
        return f"{erased}. To erase what I hold on a server, do the same there."
    return f"{erased}, and any answer with your words."


def _reach(call: Call) -> str:
    return (
        "on this server and in DMs"
        if call.server.server
        else "in DMs"
        if call.visibility is Visibility.DM
        else "here"
    )


COMMANDS = [
    Command("privacy", "What the bot keeps, and for how long", _privacy, for_admins=False),
    Command(
        "me optout", "Stop the bot reading you, and erase what it holds", _opt_out, for_admins=False
    ),
    Command("me optin", "Let the bot read you again", _opt_in, for_admins=False),
    Command("me mydata", "Get a copy of what the bot holds of yours", _my_data, for_admins=False),
    Command("me forgetme", "Erase what the bot holds of yours", _forget, for_admins=False),
]
