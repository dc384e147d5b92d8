"""Text from a file's bytes."""

import chardet


def decode(data: bytes) -> str:
    """By its byte order mark, the charset that a page declares, or else by how it looks."""
    found = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) or 1,
        prefer_superset=True,
        exclude_encodings=["utf-7"],
    )
    return data.decode(found["encoding"] or "utf-8", errors="replace")
