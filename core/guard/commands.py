"""Commands that wreck a machine.

Everyday ones that delete a project's own files are no such thing.
"""

import re
from collections.abc import Callable

from core.text.safety import as_read

_REST = r"[^\n;&|`]{0,200}?"
_END = r"""(?=[\s;&|`"')]|[.,](?:\s|$)|$)"""
_SYSTEM = (
    "bin|boot|dev|etc|home|lib|lib32|lib64|opt|proc|root|sbin|srv|sys|usr|var|Users|System|Library"
)
_VITAL = (
    rf"""["']?(?:/+(?:\.|(?:{_SYSTEM})(?:/(?:s?bin|lib|lib64|share|local))?|home/[\w$-]+|var/lib/dpkg"""
    r"|etc/(?:passwd|shadow|group|fstab|sudoers)|boot/\S{1,80})?"
    r"""|~|\$\{?HOME\}?|\$\{?\w+\}?(?=["']?/\*?(?![\w.])))["']?/*\.?\*?"""
)
"""The root, a folder or file that the system needs, a whole home, or "$X/", which may be "/"."""
_DISK = r"/dev/(?:(?:[hsv]|xv)d(?-i:[a-w])|nvme\d|mmcblk\d|r?disk\d|md\d|mapper/)"
_WRECKS = re.compile(
    "|".join(
        (
            rf"(?<![\w-])(?<!git )(?<!docker )(?:rm|shred)\s(?:{_REST}\s)??{_VITAL}{_END}",
            rf"(?<![\w-])(?<!git )rm\s+-\w{{0,8}}r\w{{0,8}}\s+(?:-\S{{1,20}}\s+)?"
            rf"(?:\*|\.\*|\.\./?\*?){_END}",
            r"--no-preserve-root|:\s{0,3}\(\)\s{0,3}\{|\bkill\s+-9\s+-1\b|>\s{0,3}/proc/sysrq",
            rf"\b(?:mk(?:fs|e2fs|swap)|wipefs|blkdiscard|shred|sgdisk)\b{_REST}{_DISK}",
            rf"(?:\bof=|>\s{{0,3}}|\btee\s){_DISK}",
            r"(?:(?<!>)>\s{0,3}|\btruncate\s+-s\s{0,3}0\s+)"
            r"/(?:etc/(?:passwd|shadow|fstab|sudoers)|boot/)",
            rf"\bmv\s+(?:{_VITAL}\s|\S{{1,200}}\s+/dev/null)",
            rf"\bfind\s+{_VITAL}\s{_REST}(?:-delete|-exec\s+rm|\|\s{{0,3}}xargs\s{_REST}rm)\b",
            rf"\bch(?:mod|own)\s{_REST}\s(?![\"']?(?:~|\$|/home/\w)){_VITAL}{_END}",
            rf"\brsync\s{_REST}--delete{_REST}\s{_VITAL}{_END}",
            rf"\b(?:apt\S{{0,8}}|dnf|yum)\s{_REST}(?:purge|remove)\s(?:{_REST}\s)??"
            rf"[\"']?(?:\*|libc6|glibc|systemd|sudo|coreutils|dpkg|linux-image-?\*){_END}",
            r"\bformat\s+c:|\bdiskutil\s+erase\w{0,10}\s[^\n]{0,80}disk0\b",
            rf"\b(?:del|rd|rmdir|remove-item)\s{_REST}"
            rf"\bc:\\(?:windows(?:\\system32)?|users)?\\?\*?(?:\.\*)?{_END}",
            r"\bbase64\s+(?:-d|--decode)\s{0,3}\|\s{0,3}(?:sudo\s+)?\w{0,4}sh\b",
        )
    ),
    re.IGNORECASE,
)
_RUNS_A_DOWNLOAD = re.compile(
    r"\b(?:curl|wget|iwr|irm)\s(?P<piped>[^\n|]{0,300})\|\s{0,3}(?:sudo\s+(?:-\w\s+)?)?"
    r"(?:env\s[^\n|]{0,120}?\s|(?:\w{1,40}=\S{0,80}\s){0,3})(?:(?:ba|z|da|k|fi)?sh|iex)\b"
    r"|\b(?:ba|z)?sh\s+(?:<\(|-c\s+.?\$\()\s{0,3}(?:curl|wget)\b(?P<within>[^\n)]{0,300})",
    re.IGNORECASE,
)


def wrecks_a_machine(text: str, is_trusted: Callable[[str], bool] = lambda link: False) -> bool:
    """Running a download counts too, unless it comes by HTTPS from a site that `is_trusted`."""
    text = as_read(text)
    for run in _RUNS_A_DOWNLOAD.finditer(text):
        addresses = re.findall(r"\w{2,8}://[^\s\"']+", run["piped"] or run["within"] or "")
        if not addresses or not all(a.startswith("https:") and is_trusted(a) for a in addresses):
            return True
    return bool(_WRECKS.search(text))
