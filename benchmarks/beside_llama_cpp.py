"""The default model's speed and perplexity, beside llama.cpp's in the same run.

    python -m benchmarks.beside_llama_cpp SmolLM3-3B-Q4_K_M.gguf TEXT_FILE

`llama-bench` and `llama-perplexity` must be on the path. Both read 256 tokens and write 64, on the
same number of threads. Perplexity is of the second halves of four runs of 512 tokens.
"""

import json
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import torch

from core.generators.instruct import InstructGenerator
from core.generators.options import InstructOptions
from core.networks.continuing import cache_name
from core.networks.device import CORES, torch_threads

READ, WRITTEN, ROUNDS = 256, 64, 2
RUN, RUNS = 512, 4
THREADS = min(CORES, 4)


@torch.inference_mode()
def our_perplexity(generator, path):
    tokens = generator.tokenizer.encode(Path(path).read_text("utf-8"), add_special_tokens=False)
    surprises = []
    with torch_threads(1):
        for run in torch.tensor(tokens[: RUN * RUNS]).view(RUNS, RUN):
            logits = generator.model(run[None], logits_to_keep=RUN // 2).logits[0, :-1]
            surprises.append(torch.nn.functional.cross_entropy(logits, run[RUN // 2 + 1 :]))
    return float(torch.stack(surprises).mean().exp())


def their_perplexity(gguf, path):
    sizes = ["-c", RUN, "-b", RUN, "--chunks", RUNS, "-t", THREADS]
    command = ["llama-perplexity", "-m", gguf, "-f", path, "--no-escape", *map(str, sizes)]
    done = subprocess.run(command, capture_output=True, check=True, text=True)
    return float(re.findall(r"PPL = ([\d.]+)", done.stdout + done.stderr)[-1])


@torch.inference_mode()
def ours(model):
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


def main(gguf, text):
    peers, generator = theirs(gguf), InstructGenerator(InstructOptions(threads=THREADS), "cpu")
    for name, peer, own in zip(("reading", "writing"), peers, ours(generator.model), strict=True):
        print(f"{name}: {own:.1f} tokens a second, llama.cpp {peer:.1f}, ratio {own / peer:.2f}")
    own, peer = our_perplexity(generator, text), their_perplexity(gguf, text)
    print(f"perplexity: {own:.2f}, llama.cpp {peer:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
