"""Chat models with random weights, for checking the arithmetic without a download."""

from pathlib import Path

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoModelForCausalLM, LlamaConfig, PreTrainedTokenizerFast

from core.networks.pretrained import quieten_transformers

TINY = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2}
TINY |= {"num_attention_heads": 4, "num_key_value_heads": 2}
LIKE_SMOLLM2_135M = {"hidden_size": 576, "intermediate_size": 1536, "num_hidden_layers": 30}
LIKE_SMOLLM2_135M |= {"num_attention_heads": 9, "num_key_value_heads": 3}
"""The layers that the shipped adapter fits."""

_START, _END = "<|im_start|>", "<|im_end|>"
_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def write_random_base(folder: Path, sizes: dict[str, int]) -> str:
    """A Llama that reads bytes. Returns the name to load it by."""
    quieten_transformers()
    pieces = [_START, _END, *sorted(pre_tokenizers.ByteLevel.alphabet())]
    bytewise = Tokenizer(models.BPE({piece: n for n, piece in enumerate(pieces)}, []))
    bytewise.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    bytewise.decoder = decoders.ByteLevel()
    tokenizer = PreTrainedTokenizerFast(  # type: ignore[no-untyped-call]
        tokenizer_object=bytewise, bos_token=_START, eos_token=_END, chat_template=_TEMPLATE
    )
    ends = {"bos_token_id": 0, "eos_token_id": 1}
    config = LlamaConfig.from_dict(
        {"vocab_size": len(pieces), "initializer_range": 0.05} | ends | sizes
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model = AutoModelForCausalLM.from_config(config)  # type: ignore[no-untyped-call]
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
