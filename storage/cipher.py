"""Encryption of stored text with AES-256-GCM.

A sealed value is: a format byte, the key's id (8 bytes), a nonce (12 bytes), the ciphertext.
"""

import base64
import binascii
import hmac
import json
import secrets
from collections.abc import Callable
from json.encoder import encode_basestring_ascii
from typing import Any, Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from storage.errors import EncryptionKeyError, StorageError

_FORMAT = b"\x01"
_KEY_BYTES = 32
_NONCE_BYTES = 12


def new_key() -> str:
    return base64.urlsafe_b64encode(secrets.token_bytes(_KEY_BYTES)).decode()


def place_of(*names: str) -> bytes:
    """As `json.dumps` writes a list, in a fraction of its time."""
    return f"[{', '.join(map(encode_basestring_ascii, names))}]".encode()


def places_in(*names: str) -> Callable[[str], bytes]:
    """`place_of` those names and one more, for going over many rows of one channel."""
    start = place_of(*names).decode()[:-1]
    return lambda last: f"{start}, {encode_basestring_ascii(last)}]".encode()


class Cipher:
    def __init__(self, key: bytes) -> None:
        self._aead = AESGCM(key)
        self.key_id = hmac.digest(key, b"chimein key id", "sha256")[:8].hex()
        self._naming_key = hmac.digest(key, b"chimein fingerprints", "sha256")
        self._header = _FORMAT + bytes.fromhex(self.key_id)

    @classmethod
    def from_text(cls, text: str, origin: str) -> Self:
        """Read a key in either base64 alphabet. `origin` says where it came from, for errors."""
        try:
            key = base64.b64decode(text.strip(), altchars=b"-_", validate=True)
        except (binascii.Error, ValueError):
            key = b""
        if len(key) != _KEY_BYTES:
            raise EncryptionKeyError(
                f"The key in {origin} is not {_KEY_BYTES} bytes of base64; restore it, or for "
                "a new database make one with `openssl rand -base64 32`."
            )
        return cls(key)

    def seal(self, plain: bytes, place: bytes) -> bytes:
        """`place` names the row, so a value copied to another row does not open."""
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return self._header + nonce + self._aead.encrypt(nonce, plain, place)

    def unseal(self, sealed: bytes, place: bytes) -> bytes:
        body = sealed.removeprefix(self._header)
        try:
            return self._aead.decrypt(body[:_NONCE_BYTES], body[_NONCE_BYTES:], place)
        except (InvalidTag, ValueError) as error:
            raise StorageError(
                "A stored value is damaged; restore the database from a backup."
            ) from error

    def seal_json(self, value: Any, *place: str) -> bytes:
        return self.seal(json.dumps(value).encode(), place_of(*place))

    def unseal_json(self, sealed: bytes, *place: str) -> Any:
        return json.loads(self.unseal(sealed, place_of(*place)))

    def fingerprint(self, name: str) -> str:
        """A key for a row that does not give away the name it stands for."""
        return hmac.digest(self._naming_key, name.encode(errors="replace"), "sha256")[:16].hex()
