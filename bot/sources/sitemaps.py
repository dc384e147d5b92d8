"""Reading a sitemap."""

import gzip
import io
import zlib

import lxml.etree

LARGEST_SITEMAP = 50 * 2**20
"""The most that the sitemaps protocol allows, once unpacked."""


def places_in(data: bytes) -> tuple[list[str], list[str]]:
    """The pages that it lists, and the further sitemaps. One that is damaged lists none."""
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(LARGEST_SITEMAP)
        root = lxml.etree.fromstring(data.lstrip(), lxml.etree.XMLParser(resolve_entities=False))
    except (lxml.etree.LxmlError, OSError, EOFError, zlib.error):
        return [], []
    places = [(each.text or "").strip() for each in root.iter("{*}loc")]
    return ([], places) if root.tag.endswith("sitemapindex") else (places, [])
