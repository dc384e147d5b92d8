import gzip
from dataclasses import asdict, replace

import pytest
import torch

from bot.cli.research.readers.log_folders import find_logs, load_log
from core.conversation.turns import Turn
from core.errors import CheckpointError, ChimeinError
from core.generators.icred import IcredGenerator
from core.generators.options import Decoding, IcredOptions
from core.networks.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from core.networks.responder_files import SHIPPED, load_responder
from core.networks.shapes import IcredShape, PersonaShape, Sizes, System, ThreeWayShape
from core.prompts.request import Request
from core.research.corpus.build import build_corpus
from core.research.corpus.splits import Split
from core.research.training.fasttext import read_vectors
from core.research.training.presets import Recipe
from core.research.training.responders import ResponderTask
from core.research.training.schedule import Schedule
from core.research.training.trainer import Trainer
from tests.support.logs import TOPICS, write_help_channel

SIZES = asdict(Sizes(250, 24, 32, 8, 32, dropout=0.1))
TINY = Recipe(System.ICRED, IcredShape(**SIZES), Schedule(2, 0.02), 300)
CUDA = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="CUDA"))


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = write_help_channel(tmp_path_factory.mktemp("logs"))
    return build_corpus([load_log(*found) for found in find_logs([folder])], first_replies=True)


def trainer_for(corpus, folder, device="cpu", dev_scores=None, recipe=TINY, **schedule):
    preset = replace(recipe, schedule=replace(recipe.schedule, **schedule))
    where = torch.device(device)
    task = ResponderTask(corpus[Split.TRAIN], corpus[Split.DEV], preset, where, folder / "weights")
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


@pytest.mark.parametrize("device", ["cpu", CUDA])
@pytest.mark.parametrize(
    ("system", "shape"),
    [
        (System.SEQ2SEQ, Sizes(**SIZES)),
        (System.PERSONA, PersonaShape(**SIZES)),
        (System.VHRED, Sizes(**SIZES)),
        (System.ICRED, IcredShape(**SIZES, joint=True)),
        (System.THREE_WAY, ThreeWayShape(250, 32, attention=True, speakers=True)),
    ],
)
def test_every_system_learns_and_can_be_the_bots_generator(corpus, tmp_path, system, shape, device):
    recipe = replace(TINY, system=system, shape=shape)
    history = trainer_for(corpus, tmp_path, device, recipe=recipe, epochs=6).run()
    generator = IcredGenerator(IcredOptions(tmp_path / "weights", Decoding.BEAM), device)
    (reply,) = generator.generate(
        [Request([Turn("ann", (), "my wifi is broken")], "bot", "ann", 0)]
    )
    assert history.best < 5 and any(reply.text.startswith(a[:12]) for a in TOPICS.values())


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
        load_responder(tmp_path / "bad")


def test_another_networks_weights_are_refused(tmp_path):
    save_checkpoint(tmp_path / "other", "something-else", Checkpoint({"w": torch.ones(1)}, {}))
    with pytest.raises(CheckpointError, match="holds 'something-else'"):
        load_responder(tmp_path / "other")


def test_weights_that_do_not_fit_their_stated_network_are_refused(tmp_path):
    shipped = load_checkpoint(SHIPPED, System.ICRED)
    save_checkpoint(tmp_path / "odd", System.VHRED, shipped)
    with pytest.raises(CheckpointError, match="odd does not fit the vhred network"):
        load_responder(tmp_path / "odd")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: f"3 3\n{text}".encode(),
        lambda text: text.replace("\n", " \r\n").encode("utf-8-sig"),
        lambda text: gzip.compress(text.encode("utf-16")),
    ],
)
def test_word_vectors_from_a_file_replace_those_of_its_words(corpus, tmp_path, save):
    (path := tmp_path / "words.vec").write_bytes(save("The 2 0 0\nthe 0 0 1\nbroken 0 -3 0\n"))
    examples, cpu = (corpus[Split.TRAIN], corpus[Split.DEV]), torch.device("cpu")
    plain, given = (
        ResponderTask(*examples, replace(TINY, word_vectors=vectors), cpu, tmp_path / "w")
        for vectors in (None, path)
    )
    expected, rows = plain.model.embedding.weight.detach(), given.vocabulary.whole_words()
    expected[rows["the"]], expected[rows["broken"]] = torch.eye(24)[0], -torch.eye(24)[1]
    torch.testing.assert_close(given.model.embedding.weight.detach(), expected)


@pytest.mark.parametrize("content", [b"2 3\nthe 1 2\n", b"a 1\nthe nan\n", b"\xba\x16\x4f\x2f\x0c"])
def test_a_broken_file_of_vectors_is_refused_by_line(tmp_path, content):
    (tmp_path / "bad.vec").write_bytes(content)
    with pytest.raises(ChimeinError, match=r"bad.vec, line \d: .* text format"):
        read_vectors(tmp_path / "bad.vec", {"the"})
