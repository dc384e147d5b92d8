"""A language model asked about every message, as some other bots do."""

from collections.abc import Sequence

import torch

from core.conversation.events import Message, Person
from core.networks.pretrained import load_causal

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
_LINES = 6
_LONGEST_LINE = 160


class ModelJudge:
    def __init__(self, source: str = MODEL) -> None:
        self._model, self._tokenizer = load_causal(source, torch.float32)
        self._yes, self._no = (self._tokenizer.encode(word)[0] for word in ("Yes", "No"))

    @torch.inference_mode()
    def would_answer(self, messages: Sequence[Message], me: Person) -> bool:
        """Whether the model would have `me` answer the last of the messages."""
        lines = "\n".join(f"{m.author.name}: {m.text[:_LONGEST_LINE]}" for m in messages[-_LINES:])
        chat = [
            {"role": "system", "content": f"You are {me.name}, a member of a group chat."},
            {
                "role": "user",
                "content": f"{lines}\n\nShould {me.name} respond to the last message? Say Yes only "
                f"if it is meant for {me.name}. Answer Yes or No.",
            },
        ]
        prompt = self._tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        scores = self._model(**prompt, logits_to_keep=1).logits[0, -1]
        return bool(scores[self._yes] > scores[self._no])
