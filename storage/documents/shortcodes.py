"""Hugo's shortcodes, written as the Markdown that the other site builders use."""

import re

from core.text.markup import outside_code
from storage.documents.icons import sign_for

_SHORTCODE = re.compile(
    r"\{\{[<%]\s*(/?)\s*([\w/.-]+)((?:(?!\{\{).){0,1000}?)/?[>%]\}\}", re.DOTALL
)
_ARGUMENT = re.compile(r"""(?:([\w-]+)=)?(?:"([^"]*)"|([^\s"]+))""")
_KINDS = {"note", "tip", "info", "warning", "caution", "danger", "important"}
_BOXES = {*_KINDS, "alert", "hint", "callout", "notice", "admonition", "pageinfo"}


def without_shortcodes(text: str) -> str:
    return outside_code(text, lambda prose: _SHORTCODE.sub(_shown, prose)) if "{{" in text else text


def _shown(code: re.Match[str]) -> str:
    is_closing, name = bool(code[1]), code[2].lower()
    given = [(key, quoted or bare) for key, quoted, bare in _ARGUMENT.findall(code[3])]
    named, first = dict(given), next((value for key, value in given if not key), "")
    title = next(filter(None, map(named.get, ("title", "header", "name", "label", "tabName"))), "")
    if name == "highlight":
        return "```" if is_closing else f"```{first}"
    if is_closing:
        return "\n</Tabs>\n" if name in ("tabs", "tabpane") else ""
    if name in _BOXES:
        kind = next((word for word in (name, *named.values(), first) if word in _KINDS), "note")
        return f"\n:::{kind} {title}\n"
    if name == "tab":
        return f"\n:::tab {title or first}\n"
    if name in ("ref", "relref"):
        return first or named.get("path", "#")
    if name in ("param", "skew"):  # Its value is in the site's settings.
        return f"⟨{first}⟩"
    if name in ("details", "expand"):
        return f"**{title or first or named.get('summary', name)}**"
    words = named.get("text") or named.get("caption") or named.get("term_id")
    return words or sign_for(f"{name} {first or title}" if name == "icon" else name)
