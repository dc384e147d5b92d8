"""Which model suits this machine. It is only advice, and changes no setting."""

import psutil

_LARGER_MODEL = "HuggingFaceTB/SmolLM3-3B"
_GB_FOR_THE_DEFAULT, _GB_FOR_THE_LARGER = 6, 10


def advice(memory_gb: float, gpu_gb: float) -> str:
    if gpu_gb >= _GB_FOR_THE_LARGER:
        return (
            f"This GPU has room for a larger model, such as {_LARGER_MODEL}. Compare it with "
            "`chimein evaluate scenes --model NAME` before you set model in [instruct]. "
            "For tools, images and the best answers, serve a model with Ollama or vLLM."
        )
    if max(memory_gb, gpu_gb) < _GB_FOR_THE_DEFAULT:
        return (
            f"With {memory_gb:.0f} GB of memory this machine is too small for the default model; "
            "use --generator endpoint, or help mode with --generator icred, which only quotes."
        )
    return "The default model suits this machine. An endpoint gives longer and better answers."


def advice_for_this_machine() -> str:
    import torch

    gpu_bytes = torch.cuda.get_device_properties(0).total_memory if torch.cuda.is_available() else 0
    return advice(psutil.virtual_memory().total / 1e9, gpu_bytes / 1e9)
