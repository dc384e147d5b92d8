"""The report as one file, which loads nothing and can run no script but its own."""

import base64
import hashlib
import json
from pathlib import Path
from string import Template

from bot.pages.views import ASSETS, View


def write_page(path: Path, findings: View) -> None:
    style, script = _joined("common.css", "report.css"), _joined("common.js", "report.js")
    page = Template(_joined("report.html")).substitute(
        policy=(
            f"default-src 'none'; img-src data:; script-src {_hash(script)}; style-src "
            f"{_hash(style)}"
        ),
        icon=base64.b64encode(_joined("icon.svg").encode()).decode(),
        style=style,
        script=script,
        # With no "<" left in it, no message can close the element that holds the data.
        findings=json.dumps(findings, ensure_ascii=False, separators=(",", ":")).replace(
            "<", "\\u003c"
        ),
    )
    path.write_text(page, encoding="utf-8", errors="replace", newline="\n")


def _joined(*names: str) -> str:
    return "\n".join((ASSETS / name).read_text(encoding="utf-8") for name in names)


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
