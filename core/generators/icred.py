"""Any of the papers' networks as a generator: draft several replies, and keep the best."""

from collections.abc import Sequence

import torch

from core.generators.base import Abilities, Written
from core.generators.drafting import Candidate, best_draft, window_for
from core.generators.options import Decoding, IcredOptions
from core.networks.batches import BLANK, Scene, batch_of, padded, scene_of
from core.networks.decoding import beam_search, sample
from core.networks.device import inference_dtype, pick_device, torch_threads
from core.networks.responder_files import SHIPPED, load_responder
from core.prompts.request import Request
from core.text.vocabulary import END


class IcredGenerator:
    abilities = Abilities(leaves_host=False, batch_size=16)

    def __init__(
        self, options: IcredOptions, device: str = "auto", dtype: torch.dtype | None = None
    ) -> None:
        self._options = options
        self.model, self.vocabulary, _ = load_responder(options.weights or SHIPPED)
        where = pick_device(device)
        self.model.to(where, dtype or inference_dtype(where))
        if where.type == "cpu":  # A few rows at a time multiply faster by weights laid out so.
            for layer in self.model.modules():
                if isinstance(layer, torch.nn.Linear | torch.nn.Embedding):
                    layer.weight.data = layer.weight.data.T.contiguous().T
        with torch.inference_mode():
            self._blank = self.model.read(batch_of([BLANK], where))

    @torch.inference_mode()
    @torch_threads(1)
    def generate(self, requests: Sequence[Request]) -> list[Written]:
        model, options, count = self.model, self._options, self._options.drafts
        reading = model.read(batch_of([self._scene(r) for r in requests], model.device))
        # A second beam search would find what the first did.
        if options.decoding is Decoding.BEAM and not any(r.is_retry for r in requests):
            found = beam_search(model, reading, count)
        else:
            seeds = [request.seed for request in requests]
            found = sample(model, reading, count, seeds, options.temperature, options.top_p)
        drafts = [draft for row in found for draft in row]
        no_context = self._blank.repeated(len(drafts))
        replies = padded([[*draft.pieces, END] for draft in drafts], model.device)
        candidates = [
            Candidate(
                self.vocabulary.decode(d.pieces), len(d.pieces), d.complete, -d.log_chance, blank
            )
            for d, blank in zip(
                drafts, model.surprise(no_context, replies).sum(dim=1).tolist(), strict=True
            )
        ]
        return [best_draft(candidates[n * count :][:count], r) for n, r in enumerate(requests)]

    def _scene(self, request: Request) -> Scene:
        window = window_for(request, self.vocabulary)
        pieces = self.vocabulary.encode([turn.text for turn in window])
        return scene_of(window, pieces, request.speaker, request.addressee)
