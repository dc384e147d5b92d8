"""Slack's message events as Chimein's."""

from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from bot.adapters.slack import mrkdwn
from bot.adapters.slack.directory import Directory
from core.conversation.events import (
    Content,
    Deletion,
    Edit,
    Event,
    Message,
    Person,
    Reaction,
    Space,
    Visibility,
)

PLATFORM = "slack"

Payload = Mapping[str, Any]

_SPEECH = (None, "thread_broadcast", "file_share", "me_message", "bot_message")
_VISIBILITY = {
    "channel": Visibility.PUBLIC,
    "group": Visibility.PRIVATE,
    "mpim": Visibility.PRIVATE,
    "im": Visibility.DM,
    "app_home": Visibility.DM,
}
_MOST_LOOK_UPS = 20


def time_of(ts: str) -> datetime:
    return datetime.fromtimestamp(float(ts), UTC)


class Translator:
    def __init__(
        self, team: str, me: Person, directory: Directory, relays: Collection[str]
    ) -> None:
        self._team = team
        self._me = me
        self._directory = directory
        self._relays = relays

    async def event(self, event: Payload) -> Event | None:
        """None for notices, such as joins and topic changes."""
        channel = Space(PLATFORM, self._team, event["channel"])
        subtype = event.get("subtype")
        if subtype == "message_deleted":
            return Deletion(channel, event["deleted_ts"], time_of(event["ts"]))
        if subtype == "message_changed":
            message = event["message"]
            # A deleted thread root stays, as a placeholder, for the sake of its replies.
            if message.get("subtype") == "tombstone":
                return Deletion(channel, message["ts"], time_of(event["ts"]))
            return Edit(channel, message["ts"], time_of(event["ts"]), await self._content(message))
        # `app_mention` fires again when a message is edited.
        if subtype in _SPEECH and not (event["type"] == "app_mention" and "edited" in event):
            return await self._message(event)
        return None

    async def reaction(self, event: Payload) -> Reaction:
        item = event["item"]
        channel, person = (
            Space(PLATFORM, self._team, item["channel"]),
            await self._person(event["user"]),
        )
        return Reaction(channel, item["ts"], time_of(event["event_ts"]), person, event["reaction"])

    async def _message(self, event: Payload) -> Message:
        root = event.get("thread_ts", "")
        visibility = _VISIBILITY.get(event.get("channel_type", ""))
        is_public = visibility is Visibility.PUBLIC
        if is_public and (
            event.get("is_ext_shared_channel")
            or (await self._directory.channel(event["channel"])).get("is_ext_shared")
        ):
            visibility = Visibility.PRIVATE
        return Message(
            space=Space(
                PLATFORM, self._team, event["channel"], "" if root == event["ts"] else root
            ),
            id=event["ts"],
            time=time_of(event["ts"]),
            author=await self._author(event),
            content=await self._content(event),
            visibility=visibility or await self._directory.visibility(event["channel"]),
        )

    async def _author(self, event: Payload) -> Person:
        bot_id = event.get("bot_id")
        if not bot_id or event.get("user") == self._me.id:
            return await self._person(event.get("user", "USLACKBOT"))
        name = event.get("username") or event.get("bot_profile", {}).get("name") or bot_id
        if relay := next((i for i in (bot_id, event.get("app_id")) if i in self._relays), None):
            return Person(f"{bot_id}:{name}", name, relay=relay)
        return Person(event.get("user") or bot_id, name, is_bot=True)

    async def _person(self, user_id: str) -> Person:
        return self._me if user_id == self._me.id else await self._directory.person(user_id)

    async def _content(self, message: Payload) -> Content:
        text = message.get("text") or ""
        ids = mrkdwn.user_ids(text)
        people = {self._me.id: self._me} | {i: await self._person(i) for i in ids[:_MOST_LOOK_UPS]}
        names = {user_id: person.name for user_id, person in people.items()}
        cards = [*map(_attachment_text, message.get("attachments") or ()), *_block_texts(message)]
        return Content(
            text=mrkdwn.to_markdown(text, names),
            tagged=tuple(people.get(i) or Person(i, "someone") for i in mrkdwn.tagged_ids(text)),
            embeds=tuple(
                mrkdwn.to_markdown(card, names) for card in cards if card and card != text
            ),
            attachments=tuple(file.get("name") or "file" for file in message.get("files") or ()),
        )


def _attachment_text(attachment: Payload) -> str:
    """Link previews and forwarded messages both arrive as attachments."""
    parts = [attachment.get(key) for key in ("pretext", "author_name", "title", "text")]
    parts += [f"{f.get('title', '')}: {f.get('value', '')}" for f in attachment.get("fields") or ()]
    return "\n".join(part for part in parts if part) or attachment.get("fallback", "")


def _block_texts(message: Payload) -> Iterator[str]:
    """What an app laid out in blocks. A person's `rich_text` blocks only repeat `text`."""
    for block in message.get("blocks") or ():
        if block.get("type") in ("section", "header"):
            for part in (block.get("text"), *block.get("fields", ())):
                yield part.get("text", "") if part else ""
