"""`mute`, `ignore`, `retract` and `reset`"""

from datetime import timedelta

from bot.commands.call import Call
from bot.commands.scopes import change, scope_of
from bot.commands.spec import Command, Kind, Parameter, Refusal, UsageError
from bot.commands.values import counted, duration, moment, when
from bot.errors import DeliveryError
from bot.runtime.erasure import drop_replies_to
from core.conversation.events import Deletion, Person
from core.sources.answers import LEARNT
from core.text.excerpts import plain_name
from storage.posts import OwnPost

_MOST_RETRACTED = 100
_EVER = timedelta(days=3650)


async def _mute(call: Call, time: str, where: str = "here") -> str:
    until, scope = call.now + duration(time), await scope_of(call, where)
    await change(call, scope, "muted_until", until.isoformat())
    await call.audit(
        f"muted {'it' if scope.channel_id else 'the server'} until {when(until)}", scope.channel_id
    )
    return f"Muted {scope.label} until {when(until)}. I won't answer even mentions."


async def _unmute(call: Call, where: str = "here") -> str:
    scope = await scope_of(call, where)
    await change(call, scope, "muted_until", None)
    await call.audit(f"unmuted {'it' if scope.channel_id else 'the server'}", scope.channel_id)
    if not (await call.rules()).is_muted(call.now):
        return f"Unmuted {scope.label}."
    other, name = ("server", "The whole server") if scope.channel_id else ("here", "This channel")
    return (
        f"Unmuted {scope.label}. {name} is still muted: `/chimein unmute where:{other}` ends that."
    )


async def _ignore(call: Call, member: str) -> str:
    person = await _member(call, member)
    await call.store.members.change(call.server, person.id, ignored=True)
    await drop_replies_to(call.services, call.server, person.id)
    answers = call.store.answers
    theirs = [a for a in await answers.of(call.server) if a.post.author == person and a.post.id]
    await answers.drop(call.server, [answer.number for answer in theirs])
    await call.audit(f"ignored {plain_name(person.name)} ({person.id})")
    lost = sum(answer.standing in LEARNT for answer in theirs)
    dropped = f" I dropped {counted(lost, 'answer')} of theirs." if lost else ""
    return f"I no longer read or answer {plain_name(person.name)} on this server.{dropped}"


async def _unignore(call: Call, member: str) -> str:
    person = await _member(call, member)
    await call.store.members.change(call.server, person.id, ignored=False)
    await call.audit(f"stopped ignoring {plain_name(person.name)} ({person.id})")
    return f"I no longer ignore {plain_name(person.name)}."


async def _member(call: Call, reference: str) -> Person:
    person = await call.desk.member(reference)
    if person is None or person == call.outlet.me:
        raise UsageError("That is not another member; type @ and pick one.")
    return person


async def _retract(
    call: Call, message: str | None = None, since: str = "", where: str = "here"
) -> str:
    if message and not since and call.desk.message_key(message) is None:
        since, message = message, ""  # Typed as "retract 2h".
    if since and message:
        raise UsageError("Give a message or a time, not both.")
    posts = (
        await _posts_since(call, since, where) if since else await _one_reply(call, message or None)
    )
    if not (posts := [post for post in posts if await _may_see(call, post)]):
        raise Refusal("I find no reply of mine there to retract.")
    done = copies = 0
    try:
        for post in posts[:_MOST_RETRACTED]:
            await call.outlet.retract(post.space, post.id)
            await call.pipeline.receive(Deletion(post.space, post.id, call.now))
            await call.store.posts.remove(post)
            copies += await _drop_its_copy(call, post)
            done += 1
    except DeliveryError as error:
        raise Refusal(f"I retracted {counted(done, 'message')}, then failed. {error}") from None
    finally:
        if done:
            channels = {post.space.channel for post in posts}
            await call.audit(
                f"retracted {counted(done, 'message')}",
                channels.pop() if len(channels) == 1 else "",
            )
    more = f" Run it again for the other {len(posts) - done:,}." if len(posts) > done else ""
    dropped = f" I also dropped {counted(copies, 'saved answer')}." * bool(copies)
    return f"Retracted {counted(done, 'message')}.{dropped}{more}"


async def _drop_its_copy(call: Call, post: OwnPost) -> int:
    """A draft that staff approved was saved under its question."""
    key = (post.space.channel, post.answers_id, post.answers_id)
    copies = [
        each.number
        for each in (await call.store.answers.of(call.server) if post.answers_id else ())
        if (each.post.space.channel, each.post.id, each.question_id) == key
        and post.came_with(each.post.time)
    ]
    await call.store.answers.drop(call.server, copies)
    return len(copies)


async def _posts_since(call: Call, since: str, where: str) -> list[OwnPost]:
    place = call.server if where == "server" else call.space
    return await call.store.posts.since(place, moment(since, call.now))


async def _one_reply(call: Call, message: str | None) -> list[OwnPost]:
    posts = call.store.posts
    if (key := await call.locate(message)) is None:
        latest = await posts.since(call.space, call.now - _EVER)
        latest = [post for post in latest[:20] if await _may_see(call, post)]
        key = (latest[0].space, latest[0].id) if latest else None
    found = await posts.reply_holding(*key) if key else []
    if meant := next((post for post in found if key and post.id == key[1]), None):
        found = [post for post in found if post.came_with(meant.posted_at)]
    if not found and call.target and call.target.author == call.outlet.me:
        return [OwnPost(call.target.space, call.target.id, "")]  # Older than the record.
    return found


async def _may_see(call: Call, post: OwnPost) -> bool:
    stored = await call.store.contexts.find(post.space, post.id)
    return await (call.can_see(stored) if stored else call.can_read(post.space.channel))


async def _reset(call: Call) -> str:
    await call.pipeline.changes.reset(call.space)
    await call.audit(
        "reset a thread's context" if call.space.thread else "reset the context", call.space.channel
    )
    place = "this thread" if call.space.thread else "this channel and its threads"
    return f"I have forgotten what was said in {place}. Saved answers and settings stay."


_HERE_OR_SERVER = Parameter(
    "where", "This channel (default) or the whole server", choices=["here", "server"]
)
_MEMBER = Parameter("member", "Who", Kind.MEMBER, required=True)

COMMANDS = [
    Command(
        "mute",
        "Say nothing at all for a time",
        _mute,
        [Parameter("time", "How long: 30m, 2h, 1d", required=True), _HERE_OR_SERVER],
    ),
    Command("unmute", "End a mute", _unmute, [_HERE_OR_SERVER]),
    Command("ignore", "Neither read nor answer a member", _ignore, [_MEMBER]),
    Command("unignore", "Stop ignoring a member", _unignore, [_MEMBER]),
    Command(
        "retract",
        "Delete a reply of the bot's, or all since a time",
        _retract,
        [
            Parameter("message", "A link to the reply. The default is the last one here"),
            Parameter("since", "Such as 2h, or 2026-03-02T09:00 in UTC"),
            _HERE_OR_SERVER,
        ],
        in_menu="Retract",
    ),
    Command("reset", "Forget what was said in this channel or thread", _reset),
]
