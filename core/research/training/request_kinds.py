"""Fitting the model that tells kinds of request apart."""

import random
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import Tensor

from core.answering.request_kinds import (
    ACTIONS,
    BUCKETS,
    CHECKPOINT_KIND,
    KINDS,
    QUESTIONS,
    RequestKind,
    features_of,
)
from core.listening.line_encoder import LineEncoder
from core.listening.names import MaskedText, plain_words
from core.listening.purposes import Purpose
from core.networks.checkpoint_header import metadata_for
from core.reminders.moments import Setting
from core.reminders.times import read_reminder
from core.research.corpus.labelled import FOLDER
from core.research.evaluation.reminders import hash_of, json_rows
from core.research.training.character_model import minimise, sparse_rows
from core.text.language import likeliest_language
from core.text.words import subject_words

Example = tuple[str, RequestKind]

_INTENTS = {
    RequestKind.SET_REMINDER: "reminder_update",
    RequestKind.LIST_REMINDERS: "reminder",
    RequestKind.ABOUT_BOT: "what_can_i_ask_you are_you_a_bot what_is_your_name",
    RequestKind.CANNOT: "weather book_flight book_hotel restaurant_reservation make_call uber",
    RequestKind.GENERAL: "definition translate recipe tell_joke calculator fun_fact spelling "
    "measurement_conversion cook_time calories travel_suggestion meal_suggestion "
    "ingredient_substitution meaning_of_life jump_start what_are_your_hobbies",
    RequestKind.REMARK: "greeting thank_you goodbye yes maybe",
}
"""CLINC150's intents, by the kind that they stand for here."""
_HWU64_INTENTS = {
    **dict.fromkeys(("alarm_set", "calendar_set"), RequestKind.SET_REMINDER),
    **dict.fromkeys(("alarm_remove", "calendar_remove"), RequestKind.CANCEL_REMINDER),
    **dict.fromkeys(("alarm_query", "calendar_query"), RequestKind.LIST_REMINDERS),
    **dict.fromkeys(("datetime_query", "datetime_convert", "cooking_recipe"), RequestKind.GENERAL),
    **dict.fromkeys(("transport_taxi", "transport_ticket", "iot_coffee"), RequestKind.CANNOT),
}
_JOINERS = {
    "en": ["and", "also", "and also", "oh and", "+", "btw", ""],
    "de": ["und"],
    "es": ["y"],
    "fr": ["et"],
    "it": ["e"],
    "nl": ["en"],
    "pt": ["e"],
    "ru": ["и"],
}
_OF_AN_INTENT, _SUPPORT_QUESTIONS, _REMARKS, _PAIRS = 40, 300, 900, 1200
_DECAY, _HELD_OUT = 0.02, 10


def written_examples() -> Iterator[Example]:
    for path in sorted((FOLDER / "request_kinds").glob("*.txt")):
        kind = RequestKind.GENERAL
        for line in filter(str.strip, path.read_text(encoding="utf-8").splitlines()):
            if line.startswith("# "):
                kind = RequestKind(line[2:].strip())
            else:
                yield line, kind


def public_examples(folder: Path, chat: Sequence[str], encoder: LineEncoder) -> list[Example]:
    """Requests to assistants, and lines of real chat that the listener hears no request in."""
    dice, examples = random.Random(0), list[Example]()
    clinc = json_rows(folder / "clinc150-train.jsonl")
    for kind, intents in _INTENTS.items():
        for intent in intents.split():
            texts = [row["text"] for row in clinc if row["intent"] == intent]
            examples += [(text, kind) for text in texts[:_OF_AN_INTENT]]
    for row in json_rows(folder / "hwu64-train.jsonl"):
        own = _kind_in_hwu64(row["text"], row["intent"])
        examples += [(row["text"], own)] if own else []
    support = dice.sample(json_rows(folder / "ray-questions.jsonl"), _SUPPORT_QUESTIONS)
    examples += [(row["text"], RequestKind.HOWTO) for row in support]
    for text in dice.sample(chat, min(len(chat), _REMARKS)):
        purposes = encoder.read(MaskedText(plain_words(text))).purposes
        if text and max(purposes[Purpose.ASKS], purposes[Purpose.WANTS_REPLY]) < 0.2:
            examples.append((text, RequestKind.REMARK))
    return examples


def _kind_in_hwu64(text: str, intent: str) -> RequestKind | None:
    """One request in three is learnt from. The reminders of the test set are among the others."""
    is_a_reminder = any(word in text for word in ("remind", "alarm", "alert", "notif", "wake"))
    if int(hash_of(text), 16) % 3 or (
        intent.startswith(("alarm", "calendar")) and not is_a_reminder
    ):
        return None
    return None if " all " in text else _HWU64_INTENTS.get(intent)


def is_held_out(example: Example) -> bool:
    return zlib.crc32(example[0].encode()) % _HELD_OUT == 0


def standing_examples(examples: Iterable[Example]) -> list[Example]:
    """What a standing request asks for each time is mostly a recap."""
    setting = Setting(datetime(2026, 1, 5, tzinfo=UTC))
    read = (read_reminder(text, setting) for text, kind in examples if kind is RequestKind.SCHEDULE)
    return [(each.subject, RequestKind.RECAP) for each in read if each.moments and each.subject]


def joined_examples(examples: Iterable[Example]) -> list[Example]:
    """An action and a question of one language, in one message."""
    dice, actions, questions = random.Random(0), [], dict[str, list[str]]()
    by_kind: dict[tuple[str, RequestKind], list[str]] = {}
    for text, kind in examples:
        if kind in (RequestKind.SET_REMINDER, RequestKind.KEEP_NOTE):
            actions.append(text)
        elif kind in QUESTIONS:
            questions.setdefault(language := likeliest_language(text), []).append(text)
            by_kind.setdefault((language, kind), []).append(text)
    joined = []
    for action in dice.choices(actions, k=_PAIRS):
        if (language := likeliest_language(action)) in questions:
            first, second = dice.sample([action, dice.choice(questions[language])], 2)
            joiner = dice.choice(_JOINERS.get(language, [""]))
            joined.append((" ".join(f"{first} {joiner} {second}".split()), RequestKind.TWO_THINGS))
            # So that length alone is no sign of two things.
            kind = dice.choice(QUESTIONS)
            if len(alike := by_kind.get((language, kind), [])) > 1:
                joined.append((f" {joiner} ".join(dice.sample(alike, 2)), kind))
    return joined


def fit(examples: Sequence[Example], encoder: LineEncoder, out: Path) -> None:
    """Multinomial logistic regression."""
    runs, heard = zip(*(features_of(text, encoder) for text, _ in examples), strict=True)
    uses = np.bincount(np.concatenate(runs), minlength=BUCKETS)
    rarities = ((np.log(len(examples) / (uses + 1)) + 1) * (uses > 1)).astype(np.float16)
    spelt, dense = sparse_rows(runs, rarities), torch.from_numpy(np.array(heard))
    turned = spelt.t().to_sparse_csr()
    right = torch.eye(len(KINDS))[[KINDS.index(kind) for _, kind in examples]]
    of_runs, of_heard = torch.zeros(BUCKETS, len(KINDS)), torch.zeros(dense.shape[1], len(KINDS))
    bias = torch.zeros(len(KINDS))

    def loss() -> Tensor:
        logits = spelt @ of_runs + dense @ of_heard + bias
        errors = logits.softmax(dim=1) - right
        of_runs.grad = turned @ errors + _DECAY * of_runs
        of_heard.grad = dense.t() @ errors + 2 * _DECAY * of_heard
        bias.grad = errors.sum(dim=0)
        size = of_runs.square().sum() + 2 * of_heard.square().sum()
        return _DECAY / 2 * size - (logits.log_softmax(dim=1) * right).sum()

    minimise(loss, [of_runs, of_heard, bias], steps=150)
    tensors = {
        "rarities": rarities,
        "runs": of_runs.numpy().astype(np.float16),
        "heard": of_heard.numpy(),
        "bias": bias.numpy(),
    }
    details = {
        "encoder": encoder.identity,
        "asking_words": _usual_words(examples, ACTIONS, 0.012),
        "recap_words": _usual_words(examples, [RequestKind.RECAP, RequestKind.FOR_ME], 0.005),
    }
    save_file(tensors, out, metadata_for(CHECKPOINT_KIND, tensors, details, np.ndarray.tobytes))


def _usual_words(
    examples: Sequence[Example], kinds: Sequence[RequestKind], share: float
) -> list[str]:
    """In each language, the keywords that this share of such requests hold."""
    by_language: dict[str, list[set[str]]] = {}
    for text, kind in examples:
        if kind in kinds:
            by_language.setdefault(likeliest_language(text), []).append(subject_words(text))
    found = set()
    for lines in by_language.values():
        uses = Counter(word for line in lines for word in line)
        least = max(3, share * len(lines))
        found |= {word for word, count in uses.items() if count >= least}
    return sorted(found)
