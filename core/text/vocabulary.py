"""Word pieces: any word can be spelt, and joining the pieces restores the spacing."""

import re
from collections.abc import Iterable, Sequence
from typing import Self

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers

from core.text.masking import LINK_MASK, NAME_MASK

PAD, START, END, UNKNOWN, NAME, LINK = range(6)
_SPECIAL = ["<pad>", "<start>", "<end>", "<unknown>", NAME_MASK, LINK_MASK]
_CONTROL = re.compile("|".join(_SPECIAL[:NAME]))
_MASKS = re.compile(f" ?({NAME_MASK}|{LINK_MASK})")
_PIECE_BOUNDS = Regex(r"▁?(?:\p{L}+(?:'\p{L}+)?|\p{N}+|[^\p{L}\p{N}▁]{1,3})")


class Vocabulary:
    """Byte-pair encoding over text that `masking.mask` has prepared."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer

    @classmethod
    def learn(cls, texts: Iterable[str], size: int) -> Self:
        tokenizer = Tokenizer(models.BPE(unk_token=_SPECIAL[UNKNOWN], fuse_unk=True))
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [
                pre_tokenizers.Metaspace(prepend_scheme="first"),
                pre_tokenizers.Split(_PIECE_BOUNDS, "isolated"),
            ]
        )
        tokenizer.decoder = decoders.Metaspace()
        trainer = trainers.BpeTrainer(
            vocab_size=size, special_tokens=_SPECIAL, limit_alphabet=100, show_progress=False
        )
        tokenizer.train_from_iterator((_MASKS.sub("", text) for text in texts), trainer)
        return cls(tokenizer)

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(Tokenizer.from_str(text))

    def to_json(self) -> str:
        return str(self._tokenizer.to_str())

    def __len__(self) -> int:
        return int(self._tokenizer.get_vocab_size())

    def whole_words(self) -> dict[str, int]:
        """The pieces that begin a word, and so may be one, by their spelling."""
        pieces: dict[str, int] = self._tokenizer.get_vocab()
        return {piece[1:]: number for piece, number in pieces.items() if piece.startswith("▁")}

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """A member who types "<end>" gets the word, not the control token."""
        plain = [_CONTROL.sub(lambda match: match[0][1:], text) for text in texts]
        encodings = self._tokenizer.encode_batch_fast([_MASKS.sub(r"\1", text) for text in plain])
        return [encoding.ids for encoding in encodings]

    def decode(self, pieces: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(pieces))).strip()
