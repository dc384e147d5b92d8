"""Reading a local model's choice from its state."""

import pytest
import torch
from safetensors.torch import load_file, save_file

from core.answering.sorting import sorting_step
from core.generators import fitted_labels
from core.generators.fitted_labels import STORED, model_key, prompt_key
from core.generators.instruct import InstructGenerator
from core.generators.options import InstructOptions
from core.prompts.request import request_to
from core.prompts.steps import Step
from core.research.training.fitted_labels import fitted, states_after


def test_the_shipped_weights_are_for_the_prompt_as_it_now_is():
    step = sorting_step("hello")
    rows = [len(w) for key, w in load_file(STORED).items() if key.endswith(f" {prompt_key(step)}")]
    assert rows == [len(step.choices)], "Run `chimein train fitted-labels`."


def test_fitted_weights_decide_for_their_own_prompt_alone(tiny_base, tmp_path, monkeypatch):
    generator = InstructGenerator(InstructOptions(str(tiny_base), quantise=False), "cpu")

    def step(text, instructions="Label it."):
        return Step(instructions=instructions, text=text, start="Label:", choices=(" a", " b"))

    def chances(each):
        return generator.generate([request_to(each)])[0].chances

    foods = ["ripe red apples", "bread and butter", "hot soup", "a cheese sandwich"]
    sums = ["12 + 7 = 19", "what is 3 * 4", "100 / 5", "2 + 2"]
    steps = [*map(step, foods + sums)]
    before = chances(step("hot soup", "Sort it."))
    states = torch.stack([*states_after(generator, steps)])
    weights = fitted(states, torch.tensor([0] * 4 + [1] * 4))
    key = f"{model_key(generator.model)} {prompt_key(steps[0])}"
    save_file({key: weights}, path := tmp_path / "labels.safetensors")
    monkeypatch.setattr(fitted_labels, "_stored", lambda: load_file(path))

    in_training = (states @ weights[:, :-1].T + weights[:, -1]).softmax(1)
    in_use = torch.tensor([*map(chances, steps)])
    assert torch.allclose(in_use, in_training, atol=0.02)
    assert in_use.argmax(1).tolist() == [0] * 4 + [1] * 4
    assert chances(step("hot soup", "Sort it.")) == pytest.approx(before, abs=1e-3)
