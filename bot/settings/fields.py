"""The kinds of value that settings hold."""

import os
import re
from functools import cache
from pathlib import Path
from typing import Annotated, Self
from zoneinfo import available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    SecretStr,
    model_validator,
)

from core.evidence import ListedPlaces


def _trimmed(value: object) -> object:
    """Pasted secrets often bring a space or a newline. A blank one is an unset one."""
    return value.strip() or None if isinstance(value, str) else value


def web_address(url: str) -> str:
    if url and not re.fullmatch(r"https?://[\w.\-\[\]:]+(?:/[^\s?#]*)?", url.strip()):
        raise ValueError('it is not a plain web address; write it like "http://127.0.0.1:8000/v1"')
    return url.strip()


def api_address(url: str) -> str:
    """It may end in a query, as Azure's does."""
    address, mark, query = url.strip().partition("?")
    return web_address(url if re.search(r"[\s#]", query) else address) + mark + query


@cache
def time_zone(name: str) -> str:
    """In any case of letters."""
    if known := next((z for z in available_timezones() if z.lower() == name.strip().lower()), None):
        return known
    raise ValueError("it is not a time zone; use one like Europe/Berlin")


def fits_a_header(key: SecretStr | None) -> SecretStr | None:
    if key and not re.fullmatch("[!-~]+", key.get_secret_value()):
        raise ValueError("it holds a space or a character outside ASCII; copy the key again")
    return key


def hard_to_guess(token: SecretStr | None) -> SecretStr | None:
    if token and len(token.get_secret_value()) < 16:
        raise ValueError("it is under 16 characters; make one with `openssl rand -hex 16`")
    return token


def postgres_url(url: SecretStr | None) -> SecretStr | None:
    pattern = (
        r"postgres(?:ql)?://(?:[^\s/?#@]*@)?(?:[\w.%-]*|\[[\w:]+\])(?::\d{1,5})?(?:[/?][^\s@]*)?"
    )
    if url and not re.fullmatch(pattern, url.get_secret_value()):
        raise ValueError(
            'write it like "postgresql://user:password@host/database", with any @, / or # in the '
            "password percent-encoded"
        )
    return url


def site(entry: str) -> str:
    if not re.fullmatch(r"(?:https?://)?(?:\*\.)?[\w.-]+(?::\d+)?(?:/[^\s*]*)?", entry.strip()):
        raise ValueError('it is not a site; write it like "example.org" or "github.com/acme"')
    return entry.strip()


def expanded(path: Path) -> Path:
    """With `~` and variables such as `$HOME` filled in, as a shell would."""
    text = str(path) if "$" in str(path) and path.exists() else os.path.expandvars(path)
    # Only at the start: a folder's own name may well hold a dollar sign.
    if (unset := re.match(r"\$\{?(\w+)", text)) and not path.exists():
        raise ValueError(f"the variable {unset[1]} is not set; set it, or write the whole path")
    try:
        return Path(text).expanduser()
    except RuntimeError:
        home = Path(text).parts[0]
        raise ValueError(f"there is no home folder {home}; write the whole path") from None


Secret = Annotated[SecretStr | None, BeforeValidator(_trimmed)]
UserPath = Annotated[Path, AfterValidator(expanded)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


class SharedSection(Section):
    """Something that is only for the places which it lists."""

    servers: list[str] = []
    channels: list[str] = []
    dms: bool = False

    @model_validator(mode="after")
    def _is_for_somebody(self) -> Self:
        if not (self.servers or self.channels or self.dms):
            raise ValueError('it is for nobody; give servers or channels by id, or servers = ["*"]')
        return self

    @property
    def audience(self) -> ListedPlaces:
        return ListedPlaces(tuple(self.servers), tuple(self.channels), self.dms)
