"""Examples in word pieces, as the papers' networks learn from them."""

from collections.abc import Sequence

from core.networks.batches import MAX_PIECES, Scene, scene_of
from core.research.corpus.examples import Example
from core.text.vocabulary import END, Vocabulary


def encode_examples(
    examples: Sequence[Example], vocabulary: Vocabulary
) -> list[tuple[Scene, list[int]]]:
    """Each example's scene and reply. A reply that was cut short gets no end token."""
    texts = list({turn.text for example in examples for turn in example.context})
    pieces = dict(zip(texts, vocabulary.encode(texts), strict=True))
    replies = vocabulary.encode([example.reply for example in examples])
    return [
        (
            scene_of(
                e.context,
                [pieces[turn.text] for turn in e.context],
                e.speaker,
                e.addressee,
                (e.digest_of(e.speaker), e.digest_of(e.addressee)),
            ),
            (reply if e.cut else [*reply, END])[:MAX_PIECES],
        )
        for e, reply in zip(examples, replies, strict=True)
    ]
