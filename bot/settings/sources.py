"""The settings for what the bot answers from."""

from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from bot.settings.fields import Section, UserPath, web_address
from core.evidence import ListedPlaces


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

    @property
    def audience(self) -> ListedPlaces:
        return ListedPlaces(tuple(self.servers), tuple(self.channels), self.dms)
