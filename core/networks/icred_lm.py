"""ICRED with a pretrained causal model as its decoder.

The encoder and the speaker-interaction layer are ICRED's own. The decoder reads the two
interlocutor vectors as prefix embeddings, and then the addressee memory as tokens.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from peft import LoraConfig, get_peft_model
from torch import Tensor, nn

from core.conversation.turns import Turn
from core.networks.batches import Scene, batch_of, scene_of
from core.networks.icred import ContextReader
from core.networks.likelihood import surprises
from core.networks.pretrained import CausalModel, Tokenizer, plain_tokens
from core.networks.shapes import Sizes
from core.text.masking import LINK_MASK, NAME_MASK
from core.text.vocabulary import Vocabulary

_STAND_INS = {NAME_MASK: "NAME", LINK_MASK: "LINK"}
"""Masked text is in lower case, so these can stand for the masks at one token each."""

LONGEST_LINE = 40
"""In tokens. Twenty words rarely need more."""


@dataclass(frozen=True)
class Cue:
    """One context, ready for the network."""

    scene: Scene
    tokens: list[int]
    """What the decoder reads, up to the place where the reply begins."""


class IcredLm(nn.Module):
    def __init__(
        self,
        base: CausalModel,
        tokenizer: Tokenizer,
        shape: Sizes,
        vocabulary: Vocabulary,
        rank: int,
        interlocutors: bool = True,
    ) -> None:
        """Without `interlocutors` it is the baseline: the base reading the window as it came."""
        super().__init__()
        self.tokenizer, self.vocabulary = tokenizer, vocabulary
        self.shape, self.rank, self.interlocutors = shape, rank, interlocutors
        self.line_end = plain_tokens(tokenizer, "a\n")[-1]
        words = base.get_input_embeddings().weight.detach().float()
        self._word_scale = float(words.std())
        lora = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear")
        self.decoder: CausalModel = get_peft_model(base, lora)
        if interlocutors:
            self.reader = ContextReader(shape).requires_grad_(False)
            self.reader.interaction.requires_grad_(True)
            self.to_prefix = nn.Linear(shape.interlocutor_size, words.shape[1], bias=False)
            self.prefix_roles = nn.Parameter(words.mean(dim=0).repeat(2, 1))

    @property
    def device(self) -> torch.device:
        return torch.device(self.decoder.device)

    def adapter(self) -> dict[str, Tensor]:
        """Every tensor that the base model does not hold."""
        tensors = self.state_dict().items()
        return {n: t for n, t in tensors if "lora_" in n or not n.startswith("decoder.")}

    def merge(self) -> None:
        """Fold LoRA into the base. The network is then faster, and can no longer be trained."""
        self.decoder = self.decoder.merge_and_unload()

    def place(self, device: torch.device, dtype: torch.dtype) -> None:
        """Buffers keep their precision: rounded rotary frequencies would blur positions."""
        for parameter in self.parameters():
            parameter.data = parameter.data.to(dtype)
        self.to(device)

    def cue(self, context: Sequence[Turn], speaker: str, addressee: str) -> Cue:
        """The memory holds the turns that either party spoke or was addressed in."""
        labels = {addressee: "A:", speaker: "B:"} if self.interlocutors else {}
        tokens = [self.line_end]
        for turn in context:
            if not labels or labels.keys() & {turn.speaker, *turn.addressees}:
                label = labels.get(turn.speaker, "C:") if labels else "-"
                tokens += [*self._tokens(f"{label} {turn.text}"), self.line_end]
        pieces = self.vocabulary.encode([turn.text for turn in context])
        tokens += self._tokens(labels.get(speaker, "-"))
        return Cue(scene_of(context, pieces, speaker, addressee), tokens)

    def reply_tokens(self, text: str, cut: bool) -> list[int]:
        return self._tokens(f" {text}") + ([] if cut else [self.line_end])

    def prompts(self, cues: Sequence[Cue]) -> list[Tensor]:
        """Input embeddings. A real token stays first, where pretrained attention comes to rest."""
        embed = self.decoder.get_input_embeddings()
        words = [embed(torch.tensor(cue.tokens, device=self.device)) for cue in cues]
        if not self.interlocutors:
            return words
        _, pair = self.reader.encode(batch_of([cue.scene for cue in cues], self.device))
        prefixes = self.prefix_roles + self.to_prefix(pair) * self._word_scale
        return [
            torch.cat([row[:1], prefix.to(row.dtype), row[1:]])
            for row, prefix in zip(words, prefixes, strict=True)
        ]

    def forward(self, cues: Sequence[Cue], replies: Sequence[Sequence[Sequence[int]]]) -> Tensor:
        """-log p of each reply to each cue: [cues, replies to each]."""
        return surprises(self.decoder, self.prompts(cues), replies)

    def _tokens(self, text: str) -> list[int]:
        for mask, stand_in in _STAND_INS.items():
            text = text.replace(mask, stand_in)
        return plain_tokens(self.tokenizer, text)[:LONGEST_LINE]
