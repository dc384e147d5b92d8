"""reStructuredText, by way of HTML. Sphinx's own roles and directives are read as plain ones."""

import re

from docutils.core import publish_parts

from core.passages import Section
from storage.documents import html

_ROLE = re.compile(r"(?<![\w`]):(?:\w+:)?([\w-]+):`[~!]?([^`]+?)(?:\s*<[^`<>]+>)?`")
_DIRECTIVE = re.compile(
    r"^([ \t]*)\.\. ([\w:-]+)::[ \t]*(.*)\n((?:\1[ \t]+:[\w-]+:.*\n)*)", re.MULTILINE
)
_PROSE_ROLES = {"ref", "doc", "term", "dfn", "abbr", "guilabel", "menuselection", "emphasis"}
_CODE = {"code", "code-block", "sourcecode", "doctest", "testcode", "testoutput"}
_UNSEEN = {"toctree", "index", "contents", "highlight", "testsetup", "testcleanup", "currentmodule"}
_UNSEEN |= {"include", "literalinclude", "raw", "image", "meta", "module", "sectionauthor"}
_DOCUTILS_OWN = {"note", "warning", "tip", "important", "list-table", "csv-table", "table", "topic"}
_SETTINGS = {
    # A document must not be able to pull in the host's files, or fetch anything.
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "_disable_config": True,
    "report_level": 5,
    "halt_level": 5,
    "doctitle_xform": False,
    "syntax_highlight": "none",
    "embed_stylesheet": False,
}


def sections(text: str) -> list[Section]:
    plain = _DIRECTIVE.sub(_directive, _ROLE.sub(_role, text + "\n"))
    return html.sections(publish_parts(plain, writer="html5", settings_overrides=_SETTINGS)["body"])


def _role(match: re.Match[str]) -> str:
    name, text = match.groups()
    if name in ("sup", "superscript", "sub", "subscript"):
        return match[0]
    if name in ("pep", "rfc"):
        return f"{name.upper()} {text}"
    return text if name in _PROSE_ROLES else f"``{text}``"


def _directive(match: re.Match[str]) -> str:
    indent, name, argument, _ = match.groups()
    if name in _DOCUTILS_OWN:
        return match[0]
    if name in _CODE:
        return f"{indent}::\n"
    if name in _UNSEEN:
        return f"{indent}.. unseen\n"
    label = {"versionadded": "New in", "versionchanged": "Changed in"}.get(name, name.capitalize())
    is_said = name.startswith("version") or name in ("deprecated", "danger", "caution", "seealso")
    # The empty comment ends any code block above, which would take in the indented body.
    return f"{indent}..\n\n{indent}{f'{label}: ' if is_said else ''}{argument}\n\n"
