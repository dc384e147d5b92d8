import json
import random
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from core.conversation.turns import Turn
from core.errors import CheckpointError
from core.generators.icred_lm import IcredLmGenerator
from core.generators.options import IcredLmOptions
from core.networks.checkpoint import load_checkpoint
from core.networks.icred_lm_files import load_icred_lm
from core.networks.responder_files import SHIPPED
from core.research.corpus.examples import Example
from core.research.evaluation.random_bases import TINY, write_random_base
from core.research.training.icred_lm import SCHEDULE, IcredLmTask, Tuning
from core.research.training.trainer import Trainer
from tests.support.logs import TOPICS, write_help_channel
from tests.support.requests import request
from tests.support.running import chimein

CONTEXT = (Turn("0", (), "my wifi is down"), Turn("1", ("2",), "lunch at <name>'s?"))
EXAMPLES = [
    Example("day", (Turn("0", (), topic), CONTEXT[1]), "3", "0", cure, False, True)
    for topic, cure in TOPICS.items()
] * 4


def task_for(base, folder, **recipe):
    recipe = Tuning(base, SHIPPED, examples=16, batch_size=4, **recipe)
    return IcredLmTask(EXAMPLES, EXAMPLES[:4], recipe, 0, torch.device("cpu"), folder / "lm")


def test_the_decoder_reads_two_prefixes_and_the_pairs_own_turns(tiny_base, tmp_path):
    model = task_for(tiny_base, tmp_path).model.eval()
    cue = model.cue(CONTEXT, "3", "0")
    assert model.tokenizer.decode(cue.tokens) == "\nA: my wifi is down\nB:"
    # A bystander's turn reaches the decoder through the interlocutor vectors alone.
    other = model.cue((CONTEXT[0], replace(CONTEXT[1], text="the printer is on fire")), "3", "0")
    first, second = model.prompts([cue, other])
    assert (first != second).any(dim=1).nonzero().flatten().tolist() == [1, 2]


def test_the_baseline_reads_every_turn_and_knows_nobody(tiny_base, tmp_path):
    model = task_for(tiny_base, tmp_path, interlocutors=False).model
    cue = model.cue(CONTEXT, "3", "0")
    assert model.tokenizer.decode(cue.tokens) == "\n- my wifi is down\n- lunch at NAME's?\n-"
    assert model.prompts([cue])[0].equal(model.prompts([model.cue(CONTEXT, "0", "1")])[0])


def test_training_resumes_and_its_adapter_alone_restores_the_model(tiny_base, tmp_path):
    schedule = replace(SCHEDULE, epochs=3, learning_rate=1e-2, checks_per_epoch=1)
    unbroken = task_for(tiny_base, tmp_path)
    untrained = Trainer(unbroken, schedule, tmp_path)
    layer = unbroken.model.reader.interaction.speaker.weight_ih
    before, loss = layer.clone(), unbroken.loss(unbroken.batches(random.Random(0))[0]).exp()
    assert untrained.run().best < 0.9 * loss and not layer.equal(before)

    (folder := tmp_path / "again").mkdir()
    paused = Trainer(task_for(tiny_base, folder), schedule, folder)
    paused.run(should_pause=lambda: paused.history.step == 5)
    resumed = Trainer(task_for(tiny_base, folder), schedule, folder).run()
    assert resumed.best == pytest.approx(untrained.history.best)
    state = load_checkpoint(folder / "state.safetensors", "training-state")
    assert not any("base_layer" in name for name in state.tensors)

    cues, replies = [unbroken.model.cue(CONTEXT, "3", "0")], [[[40, 41, 42]]]
    expected = unbroken.model.eval()(cues, replies).item()
    assert load_icred_lm(tmp_path / "lm")(cues, replies).item() == pytest.approx(expected, rel=1e-2)
    wider = write_random_base(tmp_path / "wider", TINY | {"hidden_size": 128})
    with pytest.raises(CheckpointError, match="does not fit"):
        load_icred_lm(tmp_path / "lm", wider)


def test_it_is_trained_and_evaluated_by_command(tiny_base):
    write_help_channel(Path("logs"), days=120)
    assert chimein("corpus", "build", "logs", "--first-replies").returncode == 0
    trained = chimein("train", "icred-lm", "--base", tiny_base, "--examples", 16)
    assert "[icred_lm]" in trained.stdout, trained.stderr
    options = ["--first-replies", "--examples", 4, "--replies", 2, "--json"]
    weights = "runs/icred-lm/icred-lm.safetensors"
    scored = chimein("evaluate", "icred-lm", "--data", "logs", "--weights", weights, *options)
    assert json.loads(scored.stdout)["perplexity"] > 1, scored.stderr


def test_the_shipped_adapter_answers_each_person_on_their_own_subject():
    generator = IcredLmGenerator(IcredLmOptions(), "cpu")
    lines = ["ann: how do I mount my ntfs partition?", "bo: there is no sound from my speakers"]
    model, context = generator.model, request(*lines).context
    replies = [model.reply_tokens(t, False) for t in ("add it to fstab", "check alsamixer")]
    with torch.inference_mode():
        scores = model([model.cue(context, "cy", who) for who in ("ann", "bo")], [replies] * 2)
    assert scores.diagonal().sum() + 3 < scores.fliplr().diagonal().sum()
    assert generator.generate([request(*lines)])[0].text
