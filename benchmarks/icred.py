"""The shipped ICRED on a corpus: perplexity, and variety of replies.

python benchmarks/icred.py CORPUS [--show N]
"""

import argparse
import random
import statistics
from dataclasses import replace
from pathlib import Path

from core.generators.icred import IcredGenerator
from core.generators.options import Decoding, IcredOptions
from core.networks.responder_files import SHIPPED, load_responder
from core.prompts.request import Request
from core.research.corpus.encoding import encode_examples
from core.research.corpus.examples import Example, read_examples
from core.research.corpus.splits import Split
from core.research.evaluation.replies import request_of
from core.research.training.responders import perplexity

REPLIES = 200


def request_to(addressee: str, example: Example, seed: int) -> Request:
    return request_of(replace(example, addressee=addressee), seed)


def somebody_else(example: Example) -> str | None:
    speakers = (turn.speaker for turn in reversed(example.context))
    return next((who for who in speakers if who not in (example.speaker, example.addressee)), None)


def main(corpus: Path, show: int) -> None:
    model, vocabulary = load_responder(SHIPPED)[:2]
    dev, test = read_examples(corpus, Split.DEV), read_examples(corpus, Split.TEST)
    others = [(example, other) for example in test if (other := somebody_else(example))]
    for name, examples in {
        "dev": dev,
        "test": test,
        "test, where a third person spoke": [example for example, _ in others],
        "the same, given that person as addressee": [replace(e, addressee=o) for e, o in others],
    }.items():
        score = perplexity(model, encode_examples(examples, vocabulary))
        print(f"perplexity {score:.1f} on {len(examples):,} examples: {name}")

    sample = random.Random(0).sample(dev, REPLIES)
    for decoding in Decoding:
        generator = IcredGenerator(IcredOptions(decoding=decoding), "cpu")
        replies, changed = [], []
        for seed, example in enumerate(sample):
            replies += generator.generate([request_to(example.addressee, example, seed)])
            if other := somebody_else(example):
                changed.append(
                    generator.generate([request_to(other, example, seed)]) != replies[-1:]
                )
        print(
            f"{decoding}: {len(set(replies)) / REPLIES:.1%} distinct, "
            f"{statistics.mean(changed):.1%} change with the addressee"
        )
        for example, reply in zip(sample[:show], replies, strict=False):
            request = request_to(example.addressee, example, 0)
            print(f"    {request.context[request.focus].text}\n      -> {reply.text}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--show", type=int, default=0, help="print this many replies")
    main(**vars(parser.parse_args()))
