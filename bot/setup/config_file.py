"""Writing a first config file."""

import base64
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from bot.errors import SettingsError
from bot.settings import Settings, load_settings

_HEADING = "# It holds secrets, so keep it private. config.example.toml explains every setting.\n"


def write_config(path: Path, values: Mapping[str, Any]) -> Settings:
    """Only its owner can ever read it, and it replaces nothing unless it loads."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
        file.write(_HEADING + "\n".join(_lines(values)) + "\n")
    try:
        settings = load_settings(Path(file.name))
        Path(file.name).replace(path)
    except SettingsError as error:
        raise SettingsError(str(error).replace(file.name, "your answers")) from None
    finally:
        Path(file.name).unlink(missing_ok=True)
    return settings


def application_id(discord_token: str) -> str | None:
    """A bot's token begins with its id, which is also its application's."""
    first = discord_token.removeprefix("Bot ").partition(".")[0]
    with suppress(ValueError):
        decoded = base64.b64decode(first + "=" * (-len(first) % 4)).decode("ascii")
        return decoded if decoded.isdecimal() else None
    return None


def _lines(values: Mapping[str, Any]) -> Iterator[str]:
    """Empty values are left out. For text and lists of it, JSON is also TOML."""
    for key, value in sorted(values.items(), key=lambda item: isinstance(item[1], dict)):
        if isinstance(value, dict):
            if inner := list(_lines(value)):
                yield from ("", "[[docs]]" if key == "docs" else f"[{key}]", *inner)
        elif value:
            yield f"{key} = {json.dumps(value, ensure_ascii=False)}"
