import asyncio

import torch

from core.batching import Batcher
from core.errors import GeneratorError
from core.generators.out_of_memory import generate_within_memory


class Fitting:
    def __init__(self, most):
        self.most, self.sizes = most, []

    def generate(self, items):
        self.sizes.append(len(items))
        if len(items) > self.most:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
        return [1 / item for item in items]

    async def __call__(self, items):
        return generate_within_memory(self, items)


async def run(batcher, items):
    return await asyncio.gather(*map(batcher.submit, items), return_exceptions=True)


async def test_out_of_memory_shrinks_the_batch_and_loses_nothing():
    results = await run(Batcher(work := Fitting(3), 8), [1, 2, 4, 5, 8, 10, 20, 25])
    assert results == [1, 0.5, 0.25, 0.2, 0.125, 0.1, 0.05, 0.04]
    assert work.sizes == [8, 4, 2, 2, 2, 2]


async def test_the_batch_grows_back():
    batcher = Batcher(Fitting(8), 8)
    batcher.size = 1
    await run(batcher, [1] * 400)
    assert batcher.size == 8


async def test_a_single_request_that_does_not_fit_fails_with_a_cure():
    (error,) = await run(Batcher(Fitting(0), 4), [1])
    assert isinstance(error, GeneratorError) and "smaller model" in str(error)


async def test_one_bad_request_fails_alone():
    first, error, last = await run(Batcher(Fitting(8), 8), [1, 0, 2])
    assert (first, last) == (1, 0.5) and isinstance(error, ZeroDivisionError)
