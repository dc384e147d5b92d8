"""What an icon says. In a table, a tick or a cross is often the whole answer."""

import re

_NO = {"no", "cross", "x", "xmark", "times", "close", "error", "cancel", "false", "minus", "ban"}
_YES = {"yes", "tick", "check", "checkmark", "checked", "ok", "done", "true", "success"}


def sign_for(name: str) -> str:
    """From its file's name or its class. Nothing, if it is neither a tick nor a cross."""
    parts = {part.lower() for part in re.findall(r"[A-Z]?[a-z]+|[A-Z]", name)}
    return "✗" if parts & _NO else "✓" if parts & _YES else ""


def words_for(label: str, name: str) -> str:
    """`label` is its text for those who cannot see it. Confluence's cross has "(error)"."""
    label = " ".join(label.split())
    is_a_name = re.fullmatch(r"\(\w+\)|:\w+:|[\w-]+\.\w{3,4}", label)
    if label and not (is_a_name and sign_for(label)):
        return label
    return sign_for(label or name.rpartition("/")[2]) or "(image)"
