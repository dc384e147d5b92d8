"""Finding whatever a member could follow as a link, and telling which are allowed."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from urllib.parse import unquote

from publicsuffixlist import PublicSuffixList

from core.text.markup import BLANK, CODE, blank_out, outside_code
from core.text.words import words

_REST = r"[^\s<>\"`|\])]"
_WITH_SCHEME = re.compile(
    rf"(?<![a-z])[a-z]{{2,12}}:(?://|\\\\){_REST}+|\b(?:mailto|tel|javascript|magnet):{_REST}+",
    re.IGNORECASE,
)
_BARE = re.compile(
    rf"(?<![\w-])(?<!\w/)(?<!\w\.)(?P<host>(?:[\w-]{{1,63}}\.){{1,10}}(?P<ending>[\w-]{{2,24}}|\d))"
    rf"(?!\w)(?P<path>(?::\d+)?/{_REST}*)?"
)
_DISGUISED_DOT = re.compile(r"\[\.\]|\(\.\)|[\[(]dot[\])]|(?<=[a-z0-9])。(?=[a-z])", re.IGNORECASE)
_WEB_ENDINGS = {
    "com",
    "net",
    "org",
    "io",
    "gg",
    "ru",
    "cn",
    "xyz",
    "ly",
    "tk",
    "me",
    "co",
    "uk",
    "de",
}
_RESERVED_ENDINGS = {"example", "invalid"}
_CODE_ENDINGS = {"py", "sh", "md", "rs", "so", "pl", "pm", "cc", "ac", "am", "in", "mk", "tf", "ps"}
_CODE_ENDINGS |= {"zip", "mov", "java", "pub", "run", "ko", "ml"}
_CODE_ENDINGS |= set(words("name email info id channel data date map now read open save show int"))
_CODE_ENDINGS |= set(words("search select style group host next new post call properties services"))
"""Top-level domains that in chat are nearly always a file's ending or a program's attribute."""
_SCRIPT_CHANGE = re.compile(
    r"(?<=[a-zA-Z0-9])(?=[\u2e80-\ud7af])|(?<=[\u2e80-\ud7af])(?=[a-zA-Z0-9])"
)
_OWN_MACHINE = re.compile(
    r"(?:[\w.-]+(?::[^@]*)?@)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]?)(?::\w+)?"
)
_MARKDOWN_LINK = re.compile(r"\[([^\[\]\n]{0,300})\]\(<?([^\s()<>]{1,2000})>?\)")
_WORD, _WORD_OF_CODE = re.compile(r"\S+"), re.compile(r"[^\s`]+")
_MOST_LINKS_IN_A_WORD = 5
REMOVED = "[link removed]"
WELL_KNOWN_SITES = (
    "developer.mozilla.org", "docs.python.org", "peps.python.org", "packaging.python.org",
    "docs.djangoproject.com", "nodejs.org", "docs.npmjs.com", "react.dev", "typescriptlang.org",
    "doc.rust-lang.org", "go.dev/doc", "docs.oracle.com", "learn.microsoft.com",
    "developer.apple.com", "developer.android.com", "docs.github.com", "git-scm.com",
    "docs.docker.com", "kubernetes.io", "docs.aws.amazon.com", "postgresql.org/docs", "sqlite.org",
    "man7.org", "help.ubuntu.com", "wiki.archlinux.org", "debian.org/doc", "wikipedia.org",
)  # fmt: skip
"""Documentation on which a stranger cannot put up a page or a download of their own at will."""
_NOT_SITES = {
    "system.io",
    "system.net",
    "java.io",
    "java.net",
    "asp.net",
    "vb.net",
    "ado.net",
    "socket.io",
}


_WEB_LINK = re.compile(r"https?://(?:[^\s<>()\[\]\"|]|\([^\s<>()]{0,100}\))+", re.IGNORECASE)
_IN_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)


class AllowList:
    """An entry is a host, which covers its subdomains, and perhaps a path that links must be in.

    A link to the reader's own machine is always allowed.
    """

    def __init__(self, entries: Iterable[str] = ()) -> None:
        self._entries = [_parts(entry.strip().removeprefix("*.")) for entry in entries]

    def allows(self, link: str) -> bool:
        is_own = _OWN_MACHINE.fullmatch(_parts(link)[0]) and not re.search(
            r"\\|^javascript", link.lower()
        )
        return bool(is_own) or self.lists(link)

    def lists(self, link: str) -> bool:
        scheme = re.match(r"(\w+):(?!\d)", link)
        host, path = _parts(link)
        if scheme and scheme[1].lower() not in ("http", "https"):
            return False
        if re.search(r"[@\\]", host) or re.search(r"/\.\.|\\", path):
            return False
        return any(
            f".{host if ':' in site else host.partition(':')[0]}".endswith(f".{site}")
            and f"{path}/".startswith(f"{folder}/")
            for site, folder in self._entries
        )


def links_in(text: str, is_code: bool = False) -> Iterator[str]:
    """Bare host names count: Slack makes links of them, and people type them in."""
    text = unicodedata.normalize("NFKC", _DISGUISED_DOT.sub(".", text))
    text = "".join(c for c in text if unicodedata.category(c) != "Cf")
    text = _SCRIPT_CHANGE.sub(" ", text)
    yield from (link.rstrip(".,;:!?'*_") for link in _WITH_SCHEME.findall(text))
    text = _WITH_SCHEME.sub(" ", text).replace("\\.", ".")
    prose = blank_out(text, CODE)
    for match in _BARE.finditer(text):
        if _is_site(match, in_code=is_code or prose[match.start()] == BLANK):
            yield match[0].rstrip(".,;:!?'*_")


def link_key(link: str) -> str:
    """The same for a link with and without "https://", or a last "/". Any other change counts."""
    return re.sub(r"^(?:https?://)?(?:www\.)?", "", link, flags=re.IGNORECASE).rstrip("/")


def is_public_suffix(host: str) -> bool:
    """Such as "co.uk" or "github.io"."""
    return "/" not in host and bool(PublicSuffixList().is_public(host))


def web_links_in(text: str) -> list[str]:
    """The pages that a member points to. An address in code, or on their own machine, is none."""
    found = (m[0].rstrip(".,;:!?'*_") for m in _WEB_LINK.finditer(_IN_CODE.sub(" ", text)))
    return [link for link in dict.fromkeys(found) if not _OWN_MACHINE.fullmatch(_parts(link)[0])]


def without_links(text: str, allows: Callable[[str], bool]) -> str:
    """Each link that is not allowed gives way to a note, or to its label.

    The words around it stay.
    """

    def unlinked(link: re.Match[str]) -> str:
        return link[0] if all(map(allows, links_in(link[2]))) else f"{link[1]} {REMOVED}".strip()

    def cleaned(word: re.Match[str], is_code: bool) -> str:
        kept = word[0]
        for link in islice(dict.fromkeys(links_in(kept, is_code)), _MOST_LINKS_IN_A_WORD):
            kept = kept if allows(link) else kept.replace(link, REMOVED)
        # A disguised one is not there letter for letter, so its whole word goes.
        if all(map(allows, links_in(kept, is_code))):
            return kept.replace(f"<{REMOVED}>", REMOVED)
        return REMOVED + "`" * word[0].count("`")

    if all(map(allows, links_in(text))):
        return text
    return outside_code(
        text,
        lambda prose: _WORD.sub(lambda w: cleaned(w, False), _MARKDOWN_LINK.sub(unlinked, prose)),
        lambda code: _WORD_OF_CODE.sub(lambda word: cleaned(word, True), code),
    )


def with_file_names_as_code(text: str) -> str:
    """Slack would link "setup.py" to whoever has registered it in Paraguay."""

    def as_code(match: re.Match[str]) -> str:
        before = match.string[max(match.start() - 300, 0) : match.start()].rpartition(" ")[2]
        is_file = match["ending"].lower() in _CODE_ENDINGS and not match["path"]
        return f"`{match[0]}`" if is_file and not re.search(r"[/=]", before) else match[0]

    return outside_code(text, lambda prose: _BARE.sub(as_code, prose))


def _is_site(match: re.Match[str], in_code: bool) -> bool:
    host, ending = match["host"].lower().strip("_"), match["ending"].lower().strip("_")
    if re.fullmatch(r"(?:\d+\.){3}\d+", host):
        has_port = re.match(r":\d", match.string[match.end() : match.end() + 2]) and host not in (
            "0.0.0.0",
            "127.0.0.1",
        )
        return bool(has_port or (match["path"] and not re.fullmatch(r"/\d\d?\W*", match["path"])))
    if host in _NOT_SITES and not match["path"]:
        return False
    if host.startswith("www.") or ending in _WEB_ENDINGS | _RESERVED_ENDINGS:
        return True
    is_registered = _suffixes().publicsuffix(host) is not None
    # In code, "df.info" and "user.name" are far likelier than the sites of those names.
    is_name = (in_code and "-" not in host) or match.string.startswith("(", match.end())
    return is_registered and bool(match["path"] or not (is_name or ending in _CODE_ENDINGS))


def _parts(link: str) -> tuple[str, str]:
    host, path = re.split(r"(?=[/?#])|$", re.sub(r"^\w+://", "", link), maxsplit=1)
    return host.lower().rstrip("."), unquote(re.split(r"[?#]", path)[0]).rstrip("/")


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList(accept_unknown=False, only_icann=True)
