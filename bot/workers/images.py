"""Preparing a member's image for a model that can see, or reading the text in it."""

import io
import threading
from functools import cache
from importlib.util import find_spec
from typing import Any

import PIL.Image
import PIL.ImageOps

from core.prompts.request import Image
from storage.documents.reading import UnreadableDocument

_MOST_PIXELS = 40_000_000
_LONGEST_SIDE = 2000
_ONE_AT_A_TIME = threading.Lock()


def has_ocr() -> bool:
    return find_spec("rapidocr") is not None


def for_model(data: bytes) -> Image:
    """It is saved afresh, which leaves behind the place and the camera that a photo records."""
    _opened(data).save(saved := io.BytesIO(), "JPEG", quality=90)
    return Image("image/jpeg", saved.getvalue())


def text_in(data: bytes) -> str:
    image = _opened(data)
    with _ONE_AT_A_TIME:
        return "\n".join(_reader()(image).txts or ())


@cache
def _reader() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "critical", "Global.use_cls": False})


def _opened(data: bytes) -> PIL.Image.Image:
    try:
        image = PIL.Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP", "GIF"))
        if image.width * image.height > _MOST_PIXELS:
            raise UnreadableDocument("it has too many pixels")
        upright = PIL.ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, ValueError, SyntaxError, PIL.Image.DecompressionBombError):
        raise UnreadableDocument("it is no PNG, JPEG, WebP or GIF image") from None
    upright.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    paper = PIL.Image.new("RGBA", upright.size, "white")
    return PIL.Image.alpha_composite(paper, upright).convert("RGB")
