"""The settings of one MCP server."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from bot.settings.fields import Secret, SharedSection, api_address, fits_a_header


class ToolSettings(SharedSection):
    command: list[str] = []
    env: dict[str, SecretStr] = {}
    url: Annotated[str, AfterValidator(api_address)] = ""
    token: Annotated[Secret, AfterValidator(fits_a_header)] = None
    allow: list[str]
    read_only: list[str] = []
    keeps_data_inside: bool = False
    roles: list[str] = []
    timeout_seconds: float = Field(default=30.0, gt=0, le=600)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give it either a command or a url")
        return self
