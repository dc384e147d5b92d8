"""Loading a pretrained causal language model and its tokenizer."""

from typing import Any, TypeAlias

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging as transformers_logging

from core.errors import ChimeinError
from core.networks.hub import model_folder

CausalModel: TypeAlias = Any
Tokenizer: TypeAlias = Any
"""transformers' classes get their methods from mixins that a type checker cannot follow."""


def load_causal(name: str, dtype: torch.dtype | str) -> tuple[CausalModel, Tokenizer]:
    """`name` is a hub name or a folder. No pickle is opened, and no code of the model's runs."""
    folder = model_folder(name)
    quieten_transformers()
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        loaded: Any = AutoModelForCausalLM.from_pretrained(
            folder,
            dtype=dtype,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
        model, report = loaded
        if report["missing_keys"]:
            raise ValueError(f"Its files lack the weight {min(report['missing_keys'])}.")
    except Exception as error:
        cause = str(error).partition("\n")[0][:200].rstrip(".")
        raise ChimeinError(
            f"Cannot load {name} as a language model ({cause}); "
            "choose a causal model for transformers, with safetensors weights."
        ) from error
    return model.eval(), tokenizer


def quieten_transformers() -> None:
    """Its bars and advice are not for an admin, and some of its warnings quote the input."""
    transformers_logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    transformers_logging.set_verbosity_error()  # type: ignore[no-untyped-call]


def plain_tokens(tokenizer: Tokenizer, text: str) -> list[int]:
    """The tokens of the text as text: whatever it spells, none of them is a special token."""
    return list(tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True))
