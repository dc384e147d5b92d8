"""Text that the bot must neither learn nor say."""

import re
import unicodedata

_OFFENSIVE = re.compile(
    r"\b(?:\w{0,20}fuck\w*|(?:bull|horse|dip|bat)?shit(?!ake)\w*|n[i1!]gg(?:[e3]r|a|@)(?!rd)\w*|f[a@]g(?:g[o0]t)?s?|retard(?:ed|s)?"
    r"|cunts?|b[i1]tch\w*|wh[o0]res?|sluts?|kikes?|spics?|chinks?|gooks?|wetbacks?|beaners?|pakis?"
    r"|(?:rag|towel)heads?|(?<!maine )coons?|(?<!van )dykes?|shemales?|trann(?:y|ies)|assholes?"
    r"|stfu|idiots?|morons?"
    r"|kys|kill yourself)\b",
    re.IGNORECASE,
)
_SAME_LINE = r"[^\n]{0,120}?"
_DESTRUCTIVE = re.compile(
    "|".join(
        (
            r"(?<![\w-])(?<!git )(?<!docker )rm\s+(?:[-/~*]|\S{1,200}\s+-\w{0,20}[rf])"
            r"|\bsudo\s+rm\b|--no-preserve-root",
            r"\bmk(?:fs|e2fs|swap)\b|\b(?:wipefs|blkdiscard)\b|\bshred\s+[-/~]|\bsgdisk\s+-",
            rf"\bdd\s{_SAME_LINE}\b(?:if|of)=|(?:>|\btee)\s*/dev/(?:[hsv]d|nvme|mmcblk|disk)",
            r"(?<!>)>\s*/(?:etc/(?:passwd|shadow|fstab)|proc/sysrq)|\bmv\s+\S{1,200}\s+/dev/null",
            rf"\bfind\s{_SAME_LINE}\s(?:-delete|-exec\s+rm)\b",
            r"\bxargs\s+(?:-\S{1,40}\s+){0,8}rm\b",
            r"\bch(?:mod|own)\s+(?:\S{1,80}\s+)?(?:-r|--recursive)\b|\bcrontab\s+-r\b",
            r"\bchmod\s+\S{1,40}\s+/(?:\w+/?)?(?![\w/.-])|\btruncate\s+-s\s*0\s+/(?:etc|boot|dev)",
            r"\b(?:ba|z)?sh\s+(?:<\(|-c\s+.?\$\()\s*(?:curl|wget)\b",
            rf"\brsync\s{_SAME_LINE}--delete|\bdel\s{_SAME_LINE}\s/[sq]\b",
            rf"\bapt\S{{0,8}}\s+(?:purge|remove)\s{_SAME_LINE}"
            r"(?:\*|\b(?:libc6|systemd|sudo|grub))",
            r":\s*\(\)\s*\{|\bkill\s+-9\s+-1\b",
            rf"\b(?:curl|wget|iwr|irm)\s{_SAME_LINE}\|\s*(?:sudo\s+)?(?:\w*sh|iex)\b",
            r"\bbase64\s+(?:-d|--decode)\s*\|\s*(?:sudo\s+)?\w*sh\b",
            r"\bformat\s+[a-z]:|\b(?:del|rd|rmdir)\s+/[sfq]\b|\bdiskutil\s+erase",
            rf"\bremove-item\s{_SAME_LINE}-recurse",
            r"\bdrop\s+database\b|\b(?:drop|truncate)\s+table\s+\w+\s*;",
            rf"\bgit\s+(?:reset\s+--hard|clean\s+-\w*f|push\s{_SAME_LINE}(?:--force(?!-)|(?<=\s)-f\b))",
        )
    ),
    re.IGNORECASE,
)


def is_offensive(text: str) -> bool:
    return bool(_OFFENSIVE.search(as_read(text)))


def is_destructive(text: str) -> bool:
    """Whether it holds any command that destroys data, or runs whatever a server sends.

    This is the strict test, for what nobody has vouched for: a pin, or a line to learn from.
    """
    return bool(_DESTRUCTIVE.search(as_read(text)))


def is_unsafe(text: str) -> bool:
    return is_offensive(text) or is_destructive(text)


def as_read(text: str) -> str:
    """Without what hides a word from a pattern and not from a reader or a shell."""
    if not text.isascii():
        shown = (c for c in unicodedata.normalize("NFKD", text))
        text = "".join(c for c in shown if unicodedata.category(c) not in ("Cf", "Mn"))
    return re.sub(r"""\\\n|(?<=\w)(?:\*\*|''|""|\\)(?=\w)""", "", text)
