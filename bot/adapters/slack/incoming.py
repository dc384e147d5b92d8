"""Slack's message events as Chimein's."""

from collections.abc import Collection
from datetime import UTC, datetime

from bot.adapters.slack.directory import Directory, is_shared_outside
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
    id_behind,
)
from core.formats import mrkdwn
from core.formats.slack_messages import SPEECH, Payload, content_of, texts_in

PLATFORM = "slack"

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
            return Edit(channel, message["ts"], time_of(event["ts"]), await self.content(message))
        # `app_mention` fires again when a message is edited.
        if subtype in SPEECH and not (event["type"] == "app_mention" and "edited" in event):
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
        return Message(
            space=Space(
                PLATFORM, self._team, event["channel"], "" if root == event["ts"] else root
            ),
            id=event["ts"],
            time=time_of(event["ts"]),
            author=await self._author(event),
            content=await self.content(event),
            visibility=await self._visibility(event),
        )

    async def _visibility(self, event: Payload) -> Visibility:
        channel_id, stated = event["channel"], _VISIBILITY.get(event.get("channel_type", ""))
        if stated is None:
            return await self._directory.visibility(channel_id)
        if event["channel_type"] in ("channel", "group"):
            self._directory.check_privacy(channel_id, stated is Visibility.PRIVATE)
        if stated is not Visibility.PUBLIC:
            return stated
        is_shared = event.get("is_ext_shared_channel") or is_shared_outside(
            await self._directory.channel(channel_id)
        )
        return Visibility.PRIVATE if is_shared else stated

    async def _author(self, event: Payload) -> Person:
        bot_id = event.get("bot_id")
        if not bot_id or event.get("user") == self._me.id:
            return await self._person(event.get("user", "USLACKBOT"))
        name = event.get("username") or event.get("bot_profile", {}).get("name") or bot_id
        if relay := next((i for i in (bot_id, event.get("app_id")) if i in self._relays), None):
            return Person(id_behind(bot_id, name), name, relay=relay)
        return Person(event.get("user") or bot_id, name, is_bot=True)

    async def _person(self, user_id: str) -> Person:
        return self._me if user_id == self._me.id else await self._directory.person(user_id)

    async def content(self, message: Payload) -> Content:
        texts = "\n".join(texts_in(message))
        ids = mrkdwn.user_ids(texts)
        channels = {
            key: found["name"]
            for key in mrkdwn.unlabelled_channel_ids(texts)[:_MOST_LOOK_UPS]
            # Slack leaves a private channel's name out on purpose.
            if (found := await self._directory.channel(key)).get("is_private") is False
        }
        people = {self._me.id: self._me} | {i: await self._person(i) for i in ids[:_MOST_LOOK_UPS]}
        return content_of(message, people, channels)
