"""The default model's speed at reading and writing, beside llama.cpp's in the same run.

    python benchmarks/beside_llama_cpp.py SmolLM3-3B-Q4_K_M.gguf

`llama-bench` must be on the path. Both read 256 tokens and write 64, on the same number of threads.
"""

import json
import statistics
import subprocess
import sys
import time

import torch

from core.generators.instruct import InstructGenerator
from core.generators.options import InstructOptions
from core.networks.continuing import cache_name
from core.networks.device import CORES, torch_threads

READ, WRITTEN, ROUNDS = 256, 64, 2
THREADS = min(CORES, 4)


@torch.inference_mode()
def ours():
    model = InstructGenerator(InstructOptions(threads=THREADS), "cpu").model
    cache = cache_name(model)
    tokens, reading, writing = torch.arange(100, 100 + READ)[None], [], []
    with torch_threads(1):  # As the generator does: the eight-bit kernel has threads of its own.
        model(tokens[:, :8])
        for _ in range(ROUNDS):
            began = time.perf_counter()
            model(tokens, logits_to_keep=1)
            reading.append(READ / (time.perf_counter() - began))
            began, past = time.perf_counter(), None
            for place in range(WRITTEN):
                past = model(tokens[:, place, None], use_cache=True, **{cache: past})[cache]
            writing.append(WRITTEN / (time.perf_counter() - began))
    return statistics.mean(reading), statistics.mean(writing)


def theirs(gguf):
    sizes = ["-p", READ, "-n", WRITTEN, "-r", ROUNDS, "-t", THREADS]
    command = ["llama-bench", "-m", gguf, "-o", "json", *map(str, sizes)]
    done = subprocess.run(command, capture_output=True, check=True)
    return [row["avg_ts"] for row in json.loads(done.stdout)]


if __name__ == "__main__":
    for name, peer, own in zip(("reading", "writing"), theirs(sys.argv[1]), ours(), strict=True):
        print(f"{name}: {own:.1f} tokens a second, llama.cpp {peer:.1f}, ratio {own / peer:.2f}")
