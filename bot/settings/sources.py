"""The settings for what the bot answers from."""

from fnmatch import fnmatchcase
from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from bot.settings.fields import Section, UserPath, web_address
from core.conversation.events import Space, Visibility


class SourceSettings(Section):
    trusted: list[str] = []
    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    checker: str = "cross-encoder/qnli-electra-base"


class DocsSettings(Section):
    folder: UserPath
    servers: list[str] = []
    channels: list[str] = []
    dms: bool = False
    url: Annotated[str, AfterValidator(web_address)] = ""
    url_ending: str | None = None

    @model_validator(mode="after")
    def _is_bound(self) -> Self:
        if not (self.servers or self.channels or self.dms):
            raise ValueError('it is for nobody; give servers or channels by id, or servers = ["*"]')
        return self

    def covers(self, space: Space, visibility: Visibility, channel_name: str) -> bool:
        """With both servers and channels, it takes both, and a channel may then go by its name."""
        if visibility is Visibility.DM:
            return self.dms
        in_server = "*" in self.servers or space.server in self.servers
        # Anybody can name a channel on a server of their own.
        by_name = in_server and any(fnmatchcase(channel_name, c.lstrip("#")) for c in self.channels)
        by_id = space.channel in self.channels and (in_server or not self.servers)
        return by_id or by_name if self.channels else in_server
