"""What a page may ask of the room."""

import unicodedata
from typing import Annotated, Literal

from pydantic import AfterValidator, Base64Bytes, BaseModel, Field, TypeAdapter

from core.text.excerpts import is_of_a_word

LONGEST_TEXT = 8000
LARGEST_FILE = 10 * 2**20

_LONGEST_NAME = 32
_WITHIN_A_NAME = " .'’-_\u200c\u200d"


def _plain_name(name: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    is_plain = all(is_of_a_word(c) or c in _WITHIN_A_NAME for c in name)
    if not (is_plain and 0 < len(name) <= _LONGEST_NAME and any(map(str.isalnum, name))):
        raise ValueError("Choose a name of up to 32 letters, digits, spaces, dots and dashes.")
    return name


class _Request(BaseModel):
    name: Annotated[str, AfterValidator(_plain_name)]
    """Whom the visitor speaks as just now."""
    zone: str = Field(default="", max_length=100)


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


class Press(_Request):
    type: Literal["press"]
    id: str
    button: int = Field(ge=0)


class Set(_Request):
    type: Literal["set"]
    setting: Literal["mode", "chattiness"]
    value: str = Field(pattern=r"^[\w.]{1,20}$")


class Signal(_Request):
    type: Literal["here", "typing", "sample", "console"]


Request = Say | OnMessage | Press | Set | Signal
REQUEST: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="type")])
