from dataclasses import replace

import pytest
import torch

from core.conversation.turns import Turn
from core.corpus.build import build_corpus
from core.corpus.splits import Split
from core.errors import CheckpointError, ChimeinError
from core.generators.base import Request
from core.generators.icred import IcredGenerator
from core.generators.options import Decoding, IcredOptions
from core.networks.checkpoint import Checkpoint, save_checkpoint
from core.networks.icred import IcredShape
from core.networks.icred_files import SHIPPED, load_icred
from core.training.icred import IcredTask
from core.training.presets import Preset
from core.training.trainer import Schedule, Trainer
from storage.logs.folders import find_logs, load_log
from tests.support.logs import TOPICS, write_help_channel

TINY = Preset(IcredShape(250, 24, 32, 8, 32, dropout=0.1), Schedule(2, 0.02), 300)
CUDA = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="CUDA"))


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = write_help_channel(tmp_path_factory.mktemp("logs"))
    return build_corpus([load_log(*found) for found in find_logs([folder])], first_replies=True)


def trainer_for(corpus, folder, device="cpu", dev_scores=None, **schedule):
    preset = replace(TINY, schedule=replace(TINY.schedule, **schedule))
    where = torch.device(device)
    task = IcredTask(corpus[Split.TRAIN], corpus[Split.DEV], preset, where, folder / "weights")
    if dev_scores:
        task.dev_score = iter(dev_scores).__next__
    return Trainer(task, preset.schedule, folder)


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_a_trained_model_answers_each_addressee_about_their_own_problem(corpus, tmp_path, device):
    trainer_for(corpus, tmp_path, device, epochs=20, patience=99).run()
    generator = IcredGenerator(IcredOptions(tmp_path / "weights", Decoding.BEAM, drafts=1), device)
    context = [Turn(topic, (), f"my {topic} is broken, any idea @chime?") for topic in TOPICS]
    requests = [Request(context, "bot", topic, index) for index, topic in enumerate(TOPICS)]
    for reply, answer in zip(generator.generate(requests), TOPICS.values(), strict=True):
        assert reply.text.startswith(answer)


def test_an_interrupted_run_ends_with_the_very_weights_of_an_unbroken_one(corpus, tmp_path):
    trainer_for(corpus, tmp_path / "whole").run()
    first = trainer_for(corpus, tmp_path / "parts")
    first.run(should_pause=lambda: first.history.step == 5)
    second = trainer_for(corpus, tmp_path / "parts")
    assert (second.history.step, second.finished) == (5, False)
    second.run()
    trainer_for(corpus, tmp_path / "reseeded", seed=1).run()
    whole, parts, reseeded = (
        (tmp_path / name / "weights").read_bytes() for name in ("whole", "parts", "reseeded")
    )
    assert whole == parts != reseeded


def test_training_stops_early_and_keeps_the_best_weights(corpus, tmp_path):
    trainer = trainer_for(corpus, tmp_path, dev_scores=[9, 5, 6, 7, 1], epochs=10, patience=2)
    versions = []

    def note_weights(history, loss):
        if history.checks and history.checks[-1][0] == history.step:
            versions.append((tmp_path / "weights").read_bytes())

    history = trainer.run(note_weights)
    assert (history.best, len(history.checks), trainer.finished) == (5, 4, True)
    assert versions[0] != versions[1] == versions[3]


def test_a_run_is_not_resumed_with_other_settings(corpus, tmp_path):
    trainer_for(corpus, tmp_path).run(should_pause=lambda: True)
    with pytest.raises(ChimeinError, match="different seed"):
        trainer_for(corpus, tmp_path, seed=3)


@pytest.mark.parametrize(
    "damage", [lambda data: data[:1000], lambda data: data[:-1] + bytes([data[-1] ^ 1])]
)
def test_damaged_weights_are_refused_by_name(tmp_path, damage):
    (tmp_path / "bad").write_bytes(damage(SHIPPED.read_bytes()))
    with pytest.raises(CheckpointError, match="bad is damaged"):
        load_icred(tmp_path / "bad")


def test_another_networks_weights_are_refused(tmp_path):
    save_checkpoint(tmp_path / "other", "something-else", Checkpoint({"w": torch.ones(1)}, {}))
    with pytest.raises(CheckpointError, match="holds 'something-else'"):
        load_icred(tmp_path / "other")
