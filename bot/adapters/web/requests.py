"""What a page may ask of the room."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Base64Bytes, BaseModel, Field, TypeAdapter

LONGEST_TEXT = 8000
LARGEST_FILE = 10 * 2**20

_NAME = re.compile(r"\w(?:[\w .'-]{0,30}\w)?")


def _plain_name(name: str) -> str:
    if not _NAME.fullmatch(name := " ".join(name.split())):
        raise ValueError("Choose a name of up to 32 letters, digits, spaces, dots and dashes.")
    return name


class _Request(BaseModel):
    name: Annotated[str, AfterValidator(_plain_name)]
    """Whom the visitor speaks as just now."""


class Upload(BaseModel):
    name: str = Field(max_length=255)
    content: Base64Bytes


class Say(_Request):
    type: Literal["say"]
    text: str = Field(max_length=LONGEST_TEXT)
    reply_to: str | None = None
    file: Upload | None = None


class OnMessage(_Request):
    type: Literal["pin", "delete", "allow", "decline"]
    id: str


class Set(_Request):
    type: Literal["set"]
    setting: Literal["mode", "chattiness"]
    value: str = Field(pattern=r"^[\w.]{1,20}$")


class Signal(_Request):
    type: Literal["here", "typing", "sample"]


Request = Say | OnMessage | Set | Signal
REQUEST: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="type")])
