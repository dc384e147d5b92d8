import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.text.secrets import without_secrets

FILLER = "Ab1" * 12


@pytest.mark.parametrize(
    "text",
    [
        f"xoxb-1234-{FILLER}",
        f"M{FILLER[:24]}.GAb1cd.{FILLER}",
        f"sk-proj-{FILLER}",
        f"eyJ{FILLER}.{FILLER}.{FILLER}",
        f"postgres://ann:{FILLER}@db/main",
        f"https://hooks.slack.com/services/T1/B2/{FILLER}",
        f"Authorization: Bearer {FILLER}",
        f'AWS_SECRET_ACCESS_KEY="{FILLER}"',
        "my password is Ab1Ab1",
        "password - Ab1Ab1",
        "password-Ab1Ab1",
        "the password for the router is Ab1Ab1",
        "Passwort für das WLAN: Ab1Ab1",
        "API key – Ab1Ab1x",
        "das Passwort ist Ab1Ab1",
        "contraseña: Ab1Ab1",
        "mot de passe : Ab1Ab1",
        "пароль — Ab1Ab1",
        "密码是Ab1Ab1",
        "パスワード：Ab1Ab1",
        "API-Schlüssel: Ab1Ab1x",
        "password: `Ab1Ab1`",
        "**Password:** Ab1Ab1x",
        "**API key**: Ab1Ab1x",
        "token:\nAb1Ab1x",
        "password:\n```\nAb1Ab1x\n```",
        "password=x&Ab1$Ab1",
        "password: $Ab1&more",
        "Server=db;Uid=sa;Pwd=Ab1;Encrypt=yes;",
        "mytool --password Ab1",
        "mytool --api-key=Ab1",
        "curl -sS -u ann:Ab1 localhost",
        "mysql -u root -pAb1Ab1",
        f"secret_key = /{FILLER}+Q==",
        f"AccountKey={(FILLER * 3)[:86]}==",
        f"glrt-{FILLER}",
        f"> -----BEGIN PRIVATE KEY-----\n> {FILLER}\n> {FILLER}",
        rf'"private_key": "-----BEGIN PRIVATE KEY-----\n{FILLER}\n{FILLER}',
        f"-----BEGIN RSA PRIVATE KEY-----\n{FILLER}\nAb1=\n-----END RSA PRIVATE KEY-----",
        f"-----BEGIN OPENSSH PRIVATE KEY-----\n{FILLER}\n{FILLER}",
    ],
)
def test_secrets_go_and_the_words_around_them_stay(text):
    kept = without_secrets(f"see {text} why?")
    assert "Ab1" not in kept and kept.startswith("see ") and kept.endswith(" why?")


@pytest.mark.parametrize(
    "text",
    [
        "my token is invalid, and password: required",
        "token = os.environ['TOKEN2']",
        "commit 3bafe59e2e25a5fe9a6d24fbc54d694f2691a2b3 at http://host:8080/a@b",
        "DB_PASSWORD=$DB_PASSWORD, or DB_PASSWORD_FILE=/run/secrets/db, in PWD=/home/ann",
        "password: req.body.password, token: true, secret: <your secret>",
        "[sudo] password for ann: what is the --password option for?",
        "the secret is practice, and max_tokens=300",
        "docker run -u 1000:1000 app && mkdir -pv build",
        "install scikit-learn or sk-learn-is-not-the-name",
    ],
)
def test_what_only_looks_like_a_secret_stays(text):
    assert without_secrets(text) == text


@pytest.mark.parametrize(
    "label", ["DB_PASSWORD=", "Pwd=", "--password ", "password: ", "SMTP_PASS: "]
)
def test_a_plain_word_goes_where_the_label_leaves_no_doubt(label):
    assert without_secrets(f"{label}Swordfish") == f"{label}[secret]"


PIECES = ["password", "token", "=", ": ", "`", '"', "**", "\n", " ", "Ab1Ab1", "&", ";", "$", "--"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_redacting_twice_changes_nothing_more(text):
    assert without_secrets(once := without_secrets(text)) == once


def test_a_passphrase_goes_and_talk_of_passwords_stays():
    assert without_secrets("the password is red-fox-paper-lamp") == "the password is [secret]"
    for text in ("my password - 1Password has it", "the password for that box is expired"):
        assert without_secrets(text) == text
