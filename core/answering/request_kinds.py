"""Telling what kind of request a message is, for when no large model is there to judge.

A linear model reads the listener's view of the line, and its runs of characters. It never keeps a
request from a large model. `chimein train request-kinds` fits it.
"""

import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import dropwhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from core.listening.character_model import log_odds, runs_in, shares_of
from core.listening.line_encoder import LineEncoder
from core.listening.names import MaskedText, plain_words
from core.networks.checkpoint_header import read_checked
from core.text.words import subject_words, words

WEIGHTS_FILE = Path(__file__).parents[1] / "weights" / "request-kinds.safetensors"
CHECKPOINT_KIND = "request-kinds"
BUCKETS = 40_009

_PURPOSE_SCALE, _USUAL_LOG_ODDS = 0.05, -6.0
_MAY_BE_TWO, _PLAINLY_TWO = 0.03, 0.7
_BREAKS = ".,;!?"
JOINING_WORDS = ("and", "also", "plus", "btw", "+", "&", "und", "y", "et", "e", "en", "и")
"""A message is split only before one of these, or after a mark."""
_MOST_WORDS, _LEAST_WORDS_OF_A_PART = 50, 3


class RequestKind(StrEnum):
    """core/research/examples/request_kinds/README.md defines each."""

    SET_REMINDER = "set_reminder"
    MOVE_REMINDER = "move_reminder"
    CANCEL_REMINDER = "cancel_reminder"
    LIST_REMINDERS = "list_reminders"
    KEEP_NOTE = "keep_note"
    DROP_NOTE = "drop_note"
    LIST_NOTES = "list_notes"
    UNDO = "undo"
    RECAP = "recap"
    FOR_ME = "for_me"
    TALK = "talk"
    HOWTO = "howto"
    GENERAL = "general"
    ABOUT_BOT = "about_bot"
    CANNOT = "cannot"
    SOURCE = "source"
    SHORTER = "shorter"
    REMARK = "remark"
    TWO_THINGS = "two_things"
    AS_A_PERSON = "as_a_person"
    CANCEL_ALL = "cancel_all"
    SHARE_NOTE = "share_note"
    SET_ZONE = "set_zone"
    SCHEDULE = "schedule"
    FORGET_ME = "forget_me"


KINDS = tuple(RequestKind)
CHANGES = (
    RequestKind.SET_REMINDER,
    RequestKind.MOVE_REMINDER,
    RequestKind.CANCEL_REMINDER,
    RequestKind.KEEP_NOTE,
    RequestKind.DROP_NOTE,
    RequestKind.UNDO,
    RequestKind.CANCEL_ALL,
    RequestKind.SHARE_NOTE,
    RequestKind.SET_ZONE,
    RequestKind.SCHEDULE,
)
ACTIONS = (*CHANGES, RequestKind.LIST_REMINDERS, RequestKind.LIST_NOTES, RequestKind.FORGET_ME)
QUESTIONS = (RequestKind.RECAP, RequestKind.TALK, RequestKind.HOWTO, RequestKind.GENERAL)


@dataclass(frozen=True)
class Asked:
    """A request, or one of the two in a message."""

    text: str
    chances: Mapping[RequestKind, float] = field(default_factory=dict)
    """Empty where there is no listener."""
    is_settled: bool = False
    """It is so plainly an action that no small model need be asked."""

    @property
    def kind(self) -> RequestKind:
        return max(self.chances, key=self.chances.__getitem__, default=RequestKind.GENERAL)

    def chance(self, *kinds: RequestKind) -> float:
        return sum(self.chances.get(kind, 0.0) for kind in kinds)

    def settled_as(self, kind: RequestKind) -> "Asked":
        return Asked(self.text, {kind: 1.0}, is_settled=True)

    def without(self, ruled_out: RequestKind) -> "Asked":
        """Given that it is not of that kind after all."""
        chances = {k: own for k, own in self.chances.items() if k is not ruled_out}
        total = sum(chances.values()) or 1.0
        return Asked(self.text, {kind: chance / total for kind, chance in chances.items()})

    @property
    def signals(self) -> dict[str, float]:
        """For ranking what is found."""
        return {
            "sounds_like_talk": self.chance(RequestKind.TALK, RequestKind.RECAP),
            "sounds_like_howto": self.chance(RequestKind.HOWTO),
        }


def features_of(text: str, encoder: LineEncoder) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Its runs of characters and of words, and the listener's vector and purposes."""
    line = encoder.read(MaskedText(plain := plain_words(text)))
    heard = np.concatenate(
        [line.meaning, _PURPOSE_SCALE * (log_odds(line.chances) - _USUAL_LOG_ODDS)]
    )
    said = ["^", *words(plain)[:_MOST_WORDS]]
    pairs = [
        zlib.crc32(" ".join(said[n : n + size]).encode())
        for size in (1, 2, 3)
        for n in range(len(said))
    ]
    return np.unique(np.concatenate([runs_in(plain), pairs]) % BUCKETS), heard.astype(np.float32)


class RequestReader:
    """Any thread may use it."""

    def __init__(self, encoder: LineEncoder, path: Path = WEIGHTS_FILE) -> None:
        self._weights, details, _ = read_checked(path, [CHECKPOINT_KIND], "np", np.ndarray.tobytes)
        self.encoder_identity: int = details["encoder"]
        """It is of use only with the encoder that it was fitted to."""
        self.asking_words: Collection[str] = frozenset(details["asking_words"])
        """Keywords such as "remind" and "cancel", which say nothing of a reminder's subject."""
        self._recap_words = frozenset(details["recap_words"])
        self._encoder = encoder

    def read(self, text: str) -> Asked:
        weights, (runs, heard) = self._weights, features_of(text, self._encoder)
        spelt = shares_of(weights["rarities"][runs]) @ weights["runs"][runs].astype(np.float32)
        logits = spelt + heard @ weights["heard"] + weights["bias"]
        odds = np.exp(logits - logits.max())
        return Asked(text, dict(zip(KINDS, (odds / odds.sum()).tolist(), strict=True)))

    def with_its_action(self, text: str) -> tuple[Asked, Asked | None]:
        """If the message holds a question and an action, the second is the action."""
        whole = self.read(text)
        pair = self.apart(text) if whole.chance(RequestKind.TWO_THINGS) >= _MAY_BE_TWO else None
        if pair and are_two(*pair):
            return pair[1], pair[0]
        return whole.without(RequestKind.TWO_THINGS), None

    def subject_of_recap(self, text: str) -> str:
        """Its words, less those that any request for a recap may hold."""
        return " ".join(w for w in words(text) if subject_words(w) - self._recap_words)

    def apart(self, text: str) -> tuple[Asked, Asked] | None:
        """The action and the question in a message that holds both, split where both are surest."""
        said, least = text.split(), _LEAST_WORDS_OF_A_PART
        if len(said) > _MOST_WORDS:
            return None
        pairs = []
        for place in range(least, len(said) - least + 1):
            if said[place - 1][-1] not in _BREAKS and said[place].casefold() not in JOINING_WORDS:
                continue
            rest = dropwhile(lambda word: word.casefold() in JOINING_WORDS, said[place:])
            first, second = (self.read(" ".join(part)) for part in (said[:place], rest))
            pairs += [(first, second), (second, first)]
        return max(pairs, key=_fit, default=None)


def are_two(action: Asked, question: Asked) -> bool:
    """A reminder's subject may sound like a question, so each part must plainly be what it is."""
    return _fit((action, question)) >= _PLAINLY_TWO


def _fit(pair: tuple[Asked, Asked]) -> float:
    """A question that ends with its mark is likelier to be whole."""
    action, question = pair
    fit = action.chance(RequestKind.SET_REMINDER, RequestKind.KEEP_NOTE)
    return fit * question.chance(*QUESTIONS) * (1.2 if question.text.endswith("?") else 1.0)
