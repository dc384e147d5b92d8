"""Taking pasted secrets out of a message before anything else sees it.

A secret is known by its format, or by the label in front of it. A bare password looks like any
other word, and stays.
"""

import re
from functools import cache
from importlib import import_module

REDACTED = "[secret]"

_DETECTORS = {
    "azure_storage_key": "AzureStorageKeyDetector",
    "gitlab_token": "GitLabTokenDetector",
    "mailchimp": "MailchimpDetector",
    "pypi_token": "PypiTokenDetector",
    "sendgrid": "SendGridDetector",
    "square_oauth": "SquareOAuthDetector",
    "stripe": "StripeDetector",
    "telegram_token": "TelegramBotTokenDetector",
    "twilio": "TwilioKeyDetector",
}
"""Those of detect-secrets whose patterns cover a whole token, in linear time. The rest were made to
flag a line of a file, and would leave part of the secret behind, or take words with it."""
_BETWEEN_KEY_LINES = r"""(?:[\s>"',+]|\\[rn])"""
_FORMATS = (
    # A key that was pasted without its last line runs for as long as it looks like one.
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?s:(?!-----).){0,20000}+-----END [A-Z0-9 ]{0,50}-----"
    rf"|(?:{_BETWEEN_KEY_LINES}*+(?:[\w-]{{1,30}}: [^\n\\]*"
    rf"|[A-Za-z0-9+/=]{{16,}}|[A-Za-z0-9+/]{{1,15}}=+))*)",
    r"\b(?:xox[a-z](?:\.xox[a-z])?|xapp)-[\w-]{10,}",
    r"(?<![\w-])[\w-]{23,28}\.[\w-]{6,7}\.[\w-]{27,}",  # Discord
    r"\b(?:gh[pousr]_|github_pat_|glpat-|hf_|npm_|pypi-|dop_v1_|dckr_pat_|whsec_|gsk_)[\w-]{20,}",
    r"\bsk-(?=[\w-]{0,200}\d)[\w-]{20,}|\b[rs]k_(?:live|test)_\w{16,}",
    r"(?<![\w-])SG\.[\w-]{16,}\.[\w-]{16,}",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\bAIza[\w-]{35}|\bya29\.[\w.-]{20,}",
    r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",  # JSON web tokens
    r"\b\d{8,10}:AA[\w-]{33}|\bAGE-SECRET-KEY-\w{20,}",  # Telegram, age
)
_COULD_HOLD_A_TOKEN = re.compile(r"\S{15}|-----")
_IN_A_KNOWN_PLACE = re.compile(
    "|".join(
        (
            r"(hooks\.slack\.com/\w{1,20}/|discord(?:app)?\.com/api/(?:v\d+/)?webhooks/)[\w/-]{20,}",
            r"(://[^\s:/@]{0,100}:)(?!\[secret\])[^\s/@]{1,200}(?=@)",
            r"(\b(?:Bearer|Authorization: \w{1,20}) )(?=[\w.~+/-]{0,200}\d)[\w.~+/=-]{16,}",
            r"(\b(?:curl|wget)\b[^|]{0,300}?\s(?-i:-[a-zA-Z]{0,4}u ?|--(?:proxy-)?user[ =])"
            r"""["']?[^\s:"']{1,100}:)(?![$<{\[])[^\s"'`]+""",
            r"""(\b(?:mysql\w{0,5} [^\n|]{0,200}?(?<= )(?-i:-p)|sshpass -p ?)["']?)"""
            r"""(?![$<{\[])[^\s"'`]{3,}""",
        )
    ),
    re.IGNORECASE,
)
_PASSWORD_ELSEWHERE = (
    "passwort|kennwort|contrase[ñn]a|(?<![a-z])(?:clave|senha|mdp|pw|has[łl]o|[şs]ifre|parola)"
    "|mot de passe|palavra-passe|wachtwoord|l[öo]senord|salasana"
    "|пароль|密码|密碼|パスワード|비밀번호|비번"
)
_KEY_ELSEWHERE = (
    "schl[üu]ssel|(?:cl[ée]|chave|chiave)(?: d')?(?: api| secr[eè]te?a?| segreta)|geheimnis"
    "|jeton|sleutel|токен|ключ|секрет|密钥|令牌|トークン|apiキー|토큰"
)
_LABEL = re.compile(
    rf"(?P<label>(?P<foreign>{_PASSWORD_ELSEWHERE})|{_KEY_ELSEWHERE}"
    r"|(?<!no)pass(?:word|wd|phrase|code)|(?<![a-z])(?:pwd|(?<=_)pass)|secret|token"
    r"|(?:api|access|private|secret|licen[cs]e|auth|signing|encryption|chimein)[ _-]?key)"
    r"(?-i:(?:_(?!FILE|PATH|URL|NAME|TYPE|ID|LEN|MAX|MIN|EXPIR)[A-Z0-9]{1,12}){0,2})"
    r"(?P<gap>(?:(?: (?:for|of|to|on|f[üu]r|de|du|del|para|voor|от|для)(?: [^\s:=]{1,24}){1,3}?)??"
    r"""["'`*_]{0,3}(?:-(?=(?-i:\w{0,40}[A-Z]\w{0,40}\d))| {0,3}"""
    r"""(?:=>|->|[→–—]|[=:：](?![=:]))| {1,3}--?(?= )"""
    r"""|[是は为는은]| (?:is|ist|lautet|es|est|è|é|это):?(?= ))"""
    r"""(?:\*\*|__|[*_](?=\s))?\s{0,8}| )"""
    r"(?:```(?:\w{0,12}\n)?|\*\*|\|\|)?)"
    r"""(?=(?P<quote>["'`“])(?P<quoted>[^\n"'`”]{1,200})["'`”]"""
    r"""|["'`]?(?P<bare>[^\s"'`]{1,500}))""",
    re.IGNORECASE,
)
_STANDS_FOR_ONE = re.compile(
    r"@?\$[{(_]|\$[a-z_]+$|[<{\[(%]|\W+$|x+$|\.\.\.|\w+://|(?:your|my|the)[_ -]?[a-z_ -]*$"
    r"|[a-z_$]\w*(?:\.[a-z_]+\d?)+$|[\w.$]+[(\[]|[~.]+/|[a-z]:\\",
    re.IGNORECASE,
)
"""A variable, a placeholder, an expression or a path."""
_ORDINARY_WORDS = frozenset(
    """true false null none nil undefined yes no on off string str text required optional empty
    invalid incorrect wrong expired missing failed denied disabled enabled unchanged changed hidden
    redacted 1password password passwd secret token pass key value function await new this prompt
    ask
    """.split()  # noqa: SIM905
)
_AFTER_AN_OPTION = frozenset(
    ("option", "flag", "argument", "switch", "is", "and", "or", "to", "in")
)
_BASE64 = re.compile(r"(?=.*[a-z])(?=(?:[^A-Z]*[A-Z]){4})(?=.*[\d+=])[A-Za-z0-9+/]{20,}={0,2}")
_UNLIKE_A_WORD = re.compile(r"\d|[&$!@#%^*+].|[a-z][A-Z].*[a-z][A-Z]|[a-zA-Z]{20}")
_PASSPHRASE = re.compile(r"[a-z]{3,12}([._-])[a-z]{3,12}(?:\1[a-z]{3,12}){2,9}", re.IGNORECASE)


def without_secrets(text: str) -> str:
    if _COULD_HOLD_A_TOKEN.search(text):
        text = _known_formats().sub(REDACTED, text)
    text = _IN_A_KNOWN_PLACE.sub(lambda match: match[match.lastindex or 0] + REDACTED, text)
    kept, position = [], 0
    for label in _LABEL.finditer(text):
        if label.start() >= position and (span := _secret_after(label)):
            kept += [text[position : span[0]], REDACTED]
            position = span[1]
    return "".join([*kept, text[position:]])


@cache
def _known_formats() -> re.Pattern[str]:
    detectors = (
        getattr(import_module(f"detect_secrets.plugins.{module}"), name)
        for module, name in _DETECTORS.items()
    )
    theirs = (f"(?:{pattern.pattern})" for detector in detectors for pattern in detector.denylist)
    return re.compile("|".join((*_FORMATS, rf"(?<![A-Za-z0-9])(?:{'|'.join(theirs)})")))


def _secret_after(label: re.Match[str]) -> tuple[int, int] | None:
    """Where the value after a label lies, if it is a secret."""
    text, gap = label.string, label["gap"]
    name = re.split(r"[^\w-]", text[max(label.start() - 40, 0) : label.end("label")])[-1]
    is_option = name.startswith("--")
    start = label.start("quoted" if label["quoted"] else "bare")
    value = label["quoted"] or _unpunctuated(label["bare"], label, name)
    if len(value) < (1 if is_option else 3) or _STANDS_FOR_ONE.match(value):
        return None
    if value.lower() in _ORDINARY_WORDS or value.lower() == name.lower().strip("-"):
        return None
    if value.startswith("/"):
        is_secret = bool(_BASE64.fullmatch(value))
    elif gap == " ":
        is_secret = (
            is_option and not value.startswith("-") and value.lower() not in _AFTER_AN_OPTION
        )
    elif (
        gap == "="
        or (label["quoted"] and " " not in value)
        or (name.isupper() and not re.search(r"\w|[–—-]", gap))
    ):
        is_secret = True
    else:
        is_password = label["foreign"] or label["label"].lower().startswith(("pass", "pwd"))
        is_prose = re.search(r"\w|[\n=–—-]", gap) or not value.isascii()
        ends_line = text[start + len(value) :][:1] in ("", "\n") and not is_prose
        is_given = is_password and (
            label["quoted"] or (ends_line and len(value) >= 6) or _PASSPHRASE.fullmatch(value)
        )
        is_secret = bool(is_given or (len(value) >= 6 and _UNLIKE_A_WORD.search(value)))
    return (start, start + len(value)) if is_secret else None


def _unpunctuated(value: str, label: re.Match[str], name: str) -> str:
    """Less what follows it: the rest of a query or a connection string, or a sentence's end."""
    before = label.end("label") - len(name)
    if label.string[before - 1 : before] in ("?", "&") and label["gap"] == "=":
        value = value.partition("&")[0]
    return re.sub(r"(?:;\w+=.*|\*\*|\|\||[;,.)}?]{1,4})$", "", value)
