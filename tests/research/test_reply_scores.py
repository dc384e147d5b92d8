import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.rouge.rouge import Rouge

from core.conversation.turns import Turn
from core.errors import CorpusError
from core.research.corpus.examples import Example
from core.research.evaluation.overlap import bleu_1, distinct, rouge_l
from core.research.evaluation.replies import likelihood_row

REPLY = st.lists(st.sampled_from("abcde"), min_size=1, max_size=8)


@given(st.lists(st.tuples(REPLY, REPLY), min_size=1, max_size=6))
def test_overlap_agrees_with_pycocoevalcap(pairs):
    written, real = zip(*pairs, strict=True)
    ours, theirs = ({n: [" ".join(r)] for n, r in enumerate(side)} for side in (written, real))
    bleu = Bleu(1).compute_score(theirs, ours, verbose=0)[0][0]
    assert bleu_1(written, real) == pytest.approx(100 * bleu, abs=1e-4)
    assert rouge_l(written, real) == pytest.approx(100 * Rouge().compute_score(theirs, ours)[0])


def test_distinct_counts_runs_across_replies():
    assert distinct([["a", "b", "c"], ["a", "b"], ["a"]], 2) == pytest.approx(200 / 3)


class Echoing:
    """Finds long replies dear, and one that echoes its context a little less so."""

    def __init__(self, bonus):
        self.bonus, self.days = bonus, []

    def surprises(self, cases, replies):
        rows = list(zip(cases, replies, strict=True))
        self.days += [(c.day, r.day) for c, row in rows if c.context for r in row[1:]]
        echoes = [[any(t.text == r.reply for t in c.context) for r in row] for c, row in rows]
        lengths = [[float(len(r.reply)) for r in row] for row in replies]
        return torch.tensor(lengths) - self.bonus * torch.tensor(echoes)

    def length(self, example):
        return len(example.reply)


def examples(days):
    texts = [(str(n % days), "x" * (n + 1)) for n in range(30)]
    return [Example(day, (Turn("0", (), t),), "1", "0", t, False, True) for day, t in texts]


@pytest.mark.parametrize(("bonus", "recall"), [(0.5, 100), (0, 0)])
def test_ranking_discounts_blandness_and_counts_a_tie_as_a_miss(bonus, recall):
    row = likelihood_row(scorer := Echoing(bonus), examples(3), range(30), 7, lambda n: None)
    assert row["recall_at_1"] == recall
    assert len(scorer.days) == 270 and all(own != rival for own, rival in scorer.days)


def test_ranking_needs_other_days():
    with pytest.raises(CorpusError, match="more days"):
        likelihood_row(Echoing(1), examples(1), range(30), 7, lambda n: None)
