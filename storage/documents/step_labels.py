"""The label of a step in a numbered list: 3, c or iii."""

from roman_numerals import RomanNumeral

_LARGEST_ROMAN = 3999


def label_of(number: int, kind: str) -> str:
    """`kind` is as in HTML's `type`: 1, a, A, i or I."""
    if kind in ("a", "A") and number > 0:
        turns, place = divmod(number - 1, 26)
        return chr(ord(kind) + place) * min(turns + 1, 10)
    if kind in ("i", "I") and 0 < number <= _LARGEST_ROMAN:
        numeral = str(RomanNumeral(number))
        return numeral if kind == "I" else numeral.lower()
    return str(number)
