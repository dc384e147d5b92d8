"""Raised and lowered text, written so that it cannot join the number before it."""

import re

_RAISED = str.maketrans("0123456789+-−n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻ⁿ")
_LOWERED = str.maketrans("0123456789+-−", "₀₁₂₃₄₅₆₇₈₉₊₋₋")
_HARMLESS = re.compile(r"st|nd|rd|th|e|er|re|[^\w,.]*")
"""The ending of an ordinal, or a sign such as ® or †."""


def raised(text: str) -> str:
    if _HARMLESS.fullmatch(text := text.strip().strip("[]")):
        return text
    return text.translate(_RAISED) if re.fullmatch(r"[-+−n0-9]+", text) else f"^({text})"


def lowered(text: str) -> str:
    if not (text := text.strip()):
        return ""
    return text.translate(_LOWERED) if re.fullmatch(r"[-+−0-9]+", text) else f"_({text})"
