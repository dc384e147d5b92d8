"""One system on the test examples, as a result that the tables can be made from."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch

from core.networks.batches import batch_of, cast_of
from core.networks.decoding import beam_search
from core.networks.icred import JointIcred
from core.networks.responder_files import Trained
from core.research.corpus.encoding import encode_examples
from core.research.corpus.examples import Example
from core.research.evaluation.overlap import distinct, matches, rouge_l, tokens_of
from core.research.evaluation.replies import FIXED_SENTENCE, batches_of, rank_each, words_in
from core.research.evaluation.scorers import IcredScorer
from core.research.papers.nouns import count_nouns
from core.research.papers.results import BANDS, Result
from core.research.papers.tallies import tally

Slices = Mapping[str, Sequence[bool]]

_BATCH = 64


def score_network(
    trained: Trained, test: Sequence[Example], chosen: Sequence[int], slices: Slices, rank: bool
) -> Result:
    """`slices` say which of the `chosen` examples are also tallied apart."""
    if isinstance(trained.model, JointIcred):
        test, slices = _as_predicted(trained, test, chosen)
    cases = [test[n] for n in chosen]
    scorer = IcredScorer(trained.model, trained.vocabulary)
    counts: dict[str, Sequence[float]] = {"words": [words_in(case) for case in cases]}
    if rank:
        counts["surprise"], counts["hits"] = rank_each(scorer, test, chosen, 16, lambda done: None)
    else:
        rows = (scorer.surprises(some, [[e] for e in some]) for some in batches_of(cases, _BATCH))
        counts["surprise"] = [surprise for row in rows for surprise in row[:, 0].tolist()]
    return _scored(greedy_replies(trained, cases), cases, counts, slices)


def score_rule(name: str, cases: Sequence[Example]) -> Result:
    """`fixed` always says one sentence, and `echo` the addressee's last words."""
    texts = [FIXED_SENTENCE if name == "fixed" else _last_words(case) for case in cases]
    return _scored(texts, cases, {}, {})


@torch.inference_mode()
def greedy_replies(trained: Trained, cases: Sequence[Example]) -> list[str]:
    model, vocabulary, _ = trained
    scenes = [scene for scene, _ in encode_examples(cases, vocabulary)]
    return [
        vocabulary.decode(drafts[0].pieces)
        for some in batches_of(scenes, _BATCH)
        for drafts in beam_search(model, model.read(batch_of(some, model.device)), 1)
    ]


def bands_of(train: Sequence[Example], cases: Sequence[Example]) -> Slices:
    """The cases, by how many turns their addressee has in the training examples."""
    said = {
        (e.day, e.digest_of(speaker), text)
        for e in train
        for speaker, text in [*((t.speaker, t.text) for t in e.context), (e.speaker, e.reply)]
    }
    turns = Counter(person for _, person, _ in said if person)
    bands = [bisect_left(list(BANDS.values()), turns[e.digest_of(e.addressee)]) for e in cases]
    return {name: [band == index for band in bands] for index, name in enumerate(BANDS)}


def _scored(
    texts: Sequence[str],
    cases: Sequence[Example],
    counts: Mapping[str, Sequence[float]],
    slices: Slices,
) -> Result:
    written, real = list(map(tokens_of, texts)), [tokens_of(case.reply) for case in cases]
    pairs = list(zip(written, real, strict=True))
    counts = {
        **counts,
        "matches": [matches(*pair) for pair in pairs],
        "length": list(map(len, written)),
        "real_length": list(map(len, real)),
        "rouge": [rouge_l([ours], [theirs]) for ours, theirs in pairs],
        "nouns": list(map(count_nouns, written)),
    }
    parts = {"all": [True] * len(cases), **slices}
    result: dict[str, Any] = {f"distinct_{n}": round(distinct(written, n), 2) for n in (1, 2)}
    return result | {"tallies": {name: tally(counts, kept) for name, kept in parts.items()}}


def _last_words(case: Example) -> str:
    return next(turn.text for turn in reversed(case.context) if turn.speaker == case.addressee)


@torch.inference_mode()
def _as_predicted(
    trained: Trained, test: Sequence[Example], chosen: Sequence[int]
) -> tuple[list[Example], Slices]:
    """The examples with the pair that the model predicts, and whether each half was right."""
    model, vocabulary, _ = trained
    assert isinstance(model, JointIcred)
    predicted, outcomes = list(test), []
    for some in batches_of(chosen, _BATCH):
        scenes = [scene for scene, _ in encode_examples([test[n] for n in some], vocabulary)]
        for n, pair in zip(
            some, model.predict(batch_of(scenes, model.device)).tolist(), strict=True
        ):
            cast = cast_of(test[n].context, test[n].speaker, test[n].addressee)
            predicted[n] = replace(test[n], speaker=cast[pair[0]], addressee=cast[pair[1]])
            outcomes.append((pair[0] == 0, pair[1] == 1))
    return predicted, {
        "true / true": [speaker and addressee for speaker, addressee in outcomes],
        "true / *": [speaker for speaker, _ in outcomes],
        "* / true": [addressee for _, addressee in outcomes],
        "false / false": [not speaker and not addressee for speaker, addressee in outcomes],
    }
