"""Which addresses belong to a documentation website."""

import re
from collections.abc import Iterable
from contextlib import suppress

from yarl import URL

_FILE = re.compile(r"\.(?:html?|mdx?|pdf|txt|xml|php|aspx?|jsp)$")
_NOT_PAGES = re.compile(
    r"/(?:_sources|_static|_modules|genindex[^/]*|py-modindex\.html|search\.html)(?:/|$)"
    r"|/llms(?:-full)?\.txt$"
    r"|\.(?:png|jpe?g|gif|svg|webp|ico|css|woff2?|ttf|mp[34]|webm|zip|t?gz|xz|bz2|whl|exe|dmg|epub)$",
    re.IGNORECASE,
)
"""Anything else is asked for, and its type decides: `package.json` may well be a page."""


def prefix_of(address: str) -> str:
    """The folder that holds the page at that address."""
    url = URL(address).with_query(None).with_fragment(None)
    return str(url.parent if _FILE.search(url.name) else url).rstrip("/") + "/"


def prefix_after_redirect(prefix: str, reached: URL) -> str:
    """`/stable/` may lead to `/2.1/`, to `/2.1/intro`, or to itself under https."""
    old = URL(prefix)
    if f"{reached.path}/".startswith(old.path) and (old.path != "/" or old.host == reached.host):
        return str(reached.with_path(old.path))
    names = [name for name in reached.parts[1:] if name and not _FILE.search(name)]
    depth = max(old.path.count("/") - 1, len(reached.parts) - 2)
    return str(reached.with_path("/".join(["", *names[:depth], ""]) or "/"))


def pages_under(prefix: str, base: URL, links: Iterable[str]) -> list[str]:
    """Each once."""
    found = []
    for link in links:
        with suppress(ValueError):
            url = base.join(URL(link.strip())).with_query(None).with_fragment(None)
            if f"{url}/".startswith(prefix) and not _NOT_PAGES.search(url.path):
                found.append(re.sub(r"(?<=/)index\.html?$", "", str(url)))
    return list(dict.fromkeys(found))


def page_key(address: str) -> str:
    """It is the same for a page and for the Markdown copy of it that llms.txt lists."""
    return re.sub(r"(?:/index)?(?:\.html?)?(?:\.mdx?)?/?$", "", address, count=1)
