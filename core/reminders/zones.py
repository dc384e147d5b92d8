"""Time zones as people name them."""

import re
from datetime import timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from core.search.terms import folded

_SHORT = {
    "America/New_York": "ET EST EDT",
    "America/Chicago": "CT CST CDT",
    "America/Denver": "MT MST MDT",
    "America/Los_Angeles": "PT PST PDT",
    "Europe/Berlin": "CET CEST MEZ MESZ",
    "Europe/Helsinki": "EET EEST",
    "Europe/London": "BST",
    "Europe/Moscow": "MSK",
    "Asia/Tokyo": "JST",
    "Asia/Seoul": "KST",
    "Asia/Singapore": "SGT",
    "America/Sao_Paulo": "BRT",
    "Australia/Sydney": "AEST AEDT",
    "Pacific/Auckland": "NZST NZDT",
    "UTC": "UTC GMT",
}
"""People write EST all year, so each stands for a place. IST is left out: three places have one."""
_OTHER_NAMES = {
    "America/New_York": "eastern,east coast,nyc,ny,boston,nueva york,nova york,нью-йорк,纽约",
    "America/Chicago": "central,texas",
    "America/Denver": "mountain",
    "America/Los_Angeles": "pacific,west coast,california,san francisco,seattle",
    "America/Sao_Paulo": "brasilia,brasil,brazil",
    "America/Mexico_City": "mexico,cdmx",
    "America/Bogota": "colombia",
    "America/Lima": "peru",
    "America/Santiago": "chile",
    "America/Argentina/Buenos_Aires": "argentina",
    "America/Toronto": "quebec,montreal",
    "Europe/London": "uk,british,england,londres,лондон",
    "Europe/Berlin": "germany,german,deutschland,alemania,берлин",
    "Europe/Paris": "france,french",
    "Europe/Madrid": "spain,espana,peninsular",
    "Europe/Rome": "italy,italia,roma",
    "Europe/Lisbon": "portugal,lisboa",
    "Europe/Amsterdam": "netherlands,nederland",
    "Europe/Vienna": "wien",
    "Europe/Moscow": "moskau,moscou,мск,москв,московск",
    "Europe/Kyiv": "киев",
    "Asia/Kolkata": "india,indian,delhi,mumbai,bangalore",
    "Asia/Shanghai": "china,beijing,pekin,北京,上海,中国",
    "Asia/Taipei": "taiwan,台北",
    "Asia/Tokyo": "japan,tokio,東京,东京,日本",
    "Asia/Seoul": "korea",
}
_OFFSET = re.compile(r"(?:utc|gmt) ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", re.IGNORECASE)


def zone_called(name: str, may_be_a_place: bool = True) -> str | None:
    """Its IANA name, or one such as UTC+02:00."""
    if offset := _OFFSET.fullmatch(name := name.strip()):
        return f"UTC{offset[1]}{int(offset[2]):02}:{offset[3] or '00'}"
    for zone, short in _SHORT.items():
        # In small letters, these two are French words, and those of two letters may be anything.
        is_a_word = name in ("est", "cet", "cest", "et", "mt")
        if name.upper() in short.split() and (may_be_a_place or not is_a_word):
            return zone
    return _places().get(folded(name)) if may_be_a_place or "/" in name else None


def zones_in(text: str) -> list[str]:
    """Each that the text names."""
    found = [zone_called(offset[0]) for offset in _OFFSET.finditer(text)]
    said = re.findall(r"[\w/+-]+", _OFFSET.sub(" ", text))
    pairs = [" ".join(said[n : n + 2]) for n in range(len(said) - 1)]
    found += [zone_called(name, may_be_a_place=len(name) > 3) for name in (*pairs, *said)]
    found += [
        zone for name, zone in _places().items() if not name.isascii() and name in folded(text)
    ]
    return list(dict.fromkeys(filter(None, found)))


def as_zone(name: str) -> tzinfo:
    """From what `zone_called` gives."""
    if offset := _OFFSET.fullmatch(name):
        length = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-length if offset[1] == "-" else length)
    return ZoneInfo(name)


@cache
def _places() -> dict[str, str]:
    areas = ("Africa/", "America/", "Asia/", "Atlantic/", "Australia/", "Europe/", "Pacific/")
    zones = sorted(zone for zone in available_timezones() if zone.startswith(areas))
    cities = {zone.rpartition("/")[2].replace("_", " ").lower(): zone for zone in zones}
    words = ("north", "south", "west", "center", "wake", "easter", "resolute")
    others = {name: zone for zone, names in _OTHER_NAMES.items() for name in names.split(",")}
    own = {city: zone for city, zone in cities.items() if city not in words}
    return own | others | {zone.lower(): zone for zone in zones}
