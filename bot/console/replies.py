"""What the bot has said, and why."""

from bot.commands.call import Call
from bot.commands.why import evidence_of
from bot.console.requests import PAGE_SIZE, Asking, line_of
from bot.pages.views import View
from core.policy.explaining import explained
from storage.posts import OwnPost


async def replies(call: Call, asking: Asking) -> View:
    channels = [space.channel for space in await call.store.messages.channels(call.server)]
    wanted = (key for key in channels if asking.channel in ("", key))
    readable = [key for key in wanted if await call.is_a_readable_channel(key)]
    posts = await call.store.posts.latest(call.server, readable, asking.rows.start, PAGE_SIZE + 1)
    whole: list[list[OwnPost]] = []
    for post in posts[:PAGE_SIZE]:
        same = (
            own
            for own in whole
            if (own[0].space, own[0].answers_id) == (post.space, post.answers_id)
        )
        if post.answers_id and (
            own := next((e for e in same if post.came_with(e[-1].posted_at)), None)
        ):
            own.append(post)
        else:
            whole.append([post])
    shown = [await _reply(call, own) for own in whole]
    return {"items": list(filter(None, shown)), "hasMore": len(posts) > PAGE_SIZE}


async def _reply(call: Call, parts: list[OwnPost]) -> View | None:
    found = await call.stored((post.space, post.id) for post in parts)
    if not (said := sorted(found.values(), key=lambda message: message.time)):
        return None
    view = {"reply": await line_of(call, said[0], "\n".join(each.text for each in said))}
    decision = await call.store.decisions.about(parts[0].space, parts[0].answers_id)
    if not (decision and await call.can_see(asked := decision.message)):
        return view
    evidence, tools = await evidence_of(call, asked)
    given = await call.store.given_answers.to(asked.space, asked.id)
    return {
        **view,
        "question": await line_of(call, asked),
        "reason": decision.reason,
        "why": explained(decision),
        "evidence": evidence,
        "tools": tools,
        "mark": given and given.verdict.name.lower(),
    }
