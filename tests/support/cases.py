"""Random contexts and replies for the networks."""

import torch

from core.conversation.turns import Turn
from core.networks.batches import batch_of, padded, scene_of
from core.text.vocabulary import END

CPU = torch.device("cpu")
WORDS = range(6, 30)


def random_case(rng, turns=None):
    people = [f"p{n}" for n in range(rng.randint(2, 9))]
    context = []
    for _ in range(rng.randint(0, 6) if turns is None else turns):
        speaker, *others = rng.sample(people, len(people))
        words = rng.choices(WORDS, k=rng.randint(1, 9))
        context.append((speaker, tuple(others[: rng.randint(0, 2)]), words))
    return context, *rng.sample(people, 2), [*rng.choices(WORDS, k=rng.randint(0, 6)), END]


def tensors(cases, device=CPU):
    scenes = [
        scene_of([Turn(s, a, "") for s, a, _ in context], [w for *_, w in context], speaker, target)
        for context, speaker, target, _ in cases
    ]
    return batch_of(scenes, device), padded([case[-1] for case in cases], device)
