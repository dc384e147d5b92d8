from core.policy.decisions import Decision, Outcome, Reason
from core.policy.explaining import explained
from tests.support.messages import ANN, message


def test_every_outcome_and_reason_can_be_explained():
    said = message(ANN, "hello")
    texts = {explained(Decision(said, outcome, reason)) for outcome in Outcome for reason in Reason}
    assert len(texts) == len(Outcome) * len(Reason)
