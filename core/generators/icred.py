"""The paper's network as a generator: draft several replies, and keep the aptest."""

import re
from collections.abc import Sequence
from dataclasses import replace

import torch

from core.conversation.roster import name_key
from core.conversation.turns import Turn, window_with
from core.corpus.examples import WINDOW, first_words
from core.generators.base import Request
from core.generators.options import Decoding, IcredOptions
from core.networks.batches import Scene, batch_of, padded, scene_of
from core.networks.decoding import Draft, beam_search, sample
from core.networks.device import pick_device
from core.networks.icred_files import SHIPPED, load_icred
from core.text.masking import mask
from core.text.safety import is_unsafe
from core.text.tidying import is_balanced, tidy
from core.text.vocabulary import END

_BLAND_WEIGHT = 0.6
"""How much a draft loses for being likely with no context at all (Li et al., 2016)."""
_BAD_GUESS = re.compile(r"https?|www\.|\.(?:com|org|net|io)\b|@|#\w|\bapt\S* .*(?:purge|remove)")
"""Links, handles, channels and packages to remove. This model can only make them up."""


class IcredGenerator:
    def __init__(self, options: IcredOptions, device: str = "auto") -> None:
        self._options = options
        self._model, self._vocabulary = load_icred(options.weights or SHIPPED)
        self._model.to(pick_device(device))

    @torch.inference_mode()
    def generate(self, requests: Sequence[Request]) -> list[str]:
        model, options = self._model, self._options
        reading = model.read(batch_of([self._scene(r) for r in requests], model.device))
        if options.decoding is Decoding.BEAM:
            drafts = beam_search(model, reading, options.drafts)
        else:
            seeds = [request.seed for request in requests]
            drafts = sample(
                model, reading, options.drafts, seeds, options.temperature, options.top_p
            )
        return [self._choose(*pair) for pair in zip(drafts, requests, strict=True)]

    def _scene(self, request: Request) -> Scene:
        # The addressee memory holds that person's last turn, so their later turns must go.
        turns = [
            turn
            for index, turn in enumerate(request.context)
            if index == request.focus
            or (turn.text and (index < request.focus or turn.speaker != request.addressee))
        ]
        focus = sum(bool(turn.text) for turn in request.context[: request.focus])
        names = self._names(request)
        window: list[Turn] = [
            replace(turn, text=first_words(mask(turn.text, names)))
            for turn in window_with(turns, focus, WINDOW)
        ]
        pieces = self._vocabulary.encode([turn.text for turn in window])
        return scene_of(window, pieces, request.speaker, request.addressee)

    def _names(self, request: Request) -> set[str]:
        """The members' names, less those that are also common words and so have one piece."""
        words = list({word for name in request.names.values() for word in name_key(name).split()})
        spellings = self._vocabulary.encode(words)
        return {word for word, pieces in zip(words, spellings, strict=True) if len(pieces) > 1}

    def _choose(self, drafts: Sequence[Draft], request: Request) -> str:
        model = self._model
        no_context = batch_of([Scene([], [], None)] * len(drafts), model.device)
        replies = padded([[*draft.pieces, END] for draft in drafts], model.device)
        surprises = model(no_context, replies).sum(dim=1).tolist()
        said = {turn.text.casefold() for turn in request.context}
        ranked = []
        for draft, surprise in zip(drafts, surprises, strict=True):
            text = tidy(self._vocabulary.decode(draft.pieces))
            if text and not is_unsafe(text) and not _BAD_GUESS.search(text):
                aptness = (draft.log_chance + _BLAND_WEIGHT * surprise) / (len(draft.pieces) + 1)
                whole = draft.complete and is_balanced(text)
                ranked.append((whole, text.casefold() not in said, aptness, text))
        return max(ranked)[-1] if ranked else "I'm not sure what to say to that."
