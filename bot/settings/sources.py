"""The settings for what the bot answers from."""

from typing import Annotated

from pydantic import AfterValidator

from bot.settings.fields import Section, SharedSection, UserPath, web_address


class SourceSettings(Section):
    trusted: list[str] = []
    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    checker: str = "cross-encoder/qnli-electra-base"


class DocsSettings(SharedSection):
    folder: UserPath
    url: Annotated[str, AfterValidator(web_address)] = ""
    url_ending: str | None = None
