"""The settings for what the bot answers from."""

from pathlib import PurePath
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from bot.settings.fields import Section, SharedSection, UserPath, web_address


class SourceSettings(Section):
    trusted: list[str] = []


class DocsSettings(SharedSection):
    folder: UserPath | None = None
    site: Annotated[str, AfterValidator(web_address)] = ""
    git: str = Field(default="", repr=False)
    branch: str = ""
    path: str = ""
    """The folder of documents within the repository."""
    refresh_hours: float = Field(default=24, ge=0.01)
    url: Annotated[str, AfterValidator(web_address)] = ""
    url_ending: str | None = None

    @model_validator(mode="after")
    def _is_one_source(self) -> Self:
        if sum(map(bool, (self.folder, self.site, self.git))) != 1:
            raise ValueError("give it just one of folder, site and git")
        if PurePath(self.path).is_absolute() or ".." in PurePath(self.path).parts:
            raise ValueError('its path must be within the repository, such as "docs"')
        return self


def source_named(place: str | PurePath) -> dict[str, str]:
    """The setting for what was typed: a repository's address, a site's, or a folder."""
    text = str(place)
    if text.endswith(".git") or text.startswith(("git@", "ssh://")):
        return {"git": text}
    return {"site": text} if text.startswith(("http://", "https://")) else {"folder": text}
