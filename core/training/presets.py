"""Named sizes and schedules for ICRED."""

from dataclasses import dataclass

from core.networks.icred import IcredShape
from core.training.trainer import Schedule


@dataclass(frozen=True)
class Preset:
    shape: IcredShape
    schedule: Schedule
    pieces_per_batch: int
    l2: float = 0.0


PRESETS = {
    "small": Preset(
        IcredShape(
            vocabulary_size=6000,
            word_size=160,
            utterance_size=256,
            interlocutor_size=128,
            decoder_size=320,
            dropout=0.1,
        ),
        Schedule(epochs=4, learning_rate=2.5e-3, weight_decay=0.05),
        pieces_per_batch=1000,
    ),
    # Section 4.2 gives the word, utterance and interlocutor sizes, the L2 weight and Adam.
    "paper": Preset(
        IcredShape(
            vocabulary_size=16000,
            word_size=300,
            utterance_size=512,
            interlocutor_size=1024,
            decoder_size=1024,
        ),
        Schedule(epochs=12, learning_rate=1e-3),
        pieces_per_batch=1600,
        l2=1e-4,
    ),
}
