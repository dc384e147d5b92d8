import torch

from core.errors import GeneratorError
from core.generators.batching import Batcher


def fitting(most, sizes):
    def work(items):
        sizes.append(len(items))
        if len(items) > most:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
        return [1 / item for item in items]

    return work


def test_out_of_memory_shrinks_the_batch_and_loses_nothing():
    batcher = Batcher(fitting(3, sizes := []), 8)
    assert batcher.run([1, 2, 4, 5, 8, 10, 20, 25]) == [1, 0.5, 0.25, 0.2, 0.125, 0.1, 0.05, 0.04]
    assert sizes == [8, 4, 2, 2, 2, 2]


def test_the_batch_grows_back():
    batcher = Batcher(fitting(8, []), 8)
    batcher.size = 1
    batcher.run([1] * 400)
    assert batcher.size == 8


def test_a_single_request_that_does_not_fit_fails_with_a_cure():
    (error,) = Batcher(fitting(0, []), 4).run([1])
    assert isinstance(error, GeneratorError) and "smaller model" in str(error)


def test_one_bad_request_fails_alone():
    first, error, last = Batcher(fitting(8, []), 8).run([1, 0, 2])
    assert (first, last) == (1, 0.5) and isinstance(error, ZeroDivisionError)
